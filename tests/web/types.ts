// A user's program. `make lint` checks that it compiles, and that each marked line does not.
import { bind, compile, run, type Manifest, type ManifestFunction } from "../../kernels/host.js";

export async function use(device: GPUDevice, pass: GPUComputePassEncoder, fixed: Manifest, manifest: ManifestFunction) {
  const buffer = device.createBuffer({ size: 512, usage: GPUBufferUsage.STORAGE });
  const kernel = await compile(device, manifest);
  kernel.record(pass, { x: buffer, y: { buffer, offset: 256 } }, { seq: 3 });
  const outputs: ArrayBuffer[] = await kernel.run([new Float32Array(3)], { seq: 3 });
  await run(device, fixed, outputs);
  bind(device, fixed, [buffer, null])(pass);
  (await compile(device, fixed)).destroy();

  // @ts-expect-error: it must be awaited
  compile(device, fixed).destroy();
  // @ts-expect-error: a size is a number
  kernel.record(pass, [buffer], { seq: "3" });
  // @ts-expect-error: an offset needs its buffer
  kernel.record(pass, [{ offset: 256 }]);
  // @ts-expect-error: a plain Array holds no elements of a known type
  kernel.run([[1, 2, 3]]);
  // @ts-expect-error: a wrapper does not have the shaders
  compile(device, () => fixed);
}
