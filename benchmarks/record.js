// For interfaces_speed.py, which puts host.js and the kernels beside this.
import { compile } from "./host.js";

const RECORDS = 500, ROUNDS = 7;

/** The median seconds for each dispatch: of `record` at new sizes, and of the WebGPU calls alone. */
export async function time(path) {
  const { manifest } = await import(path);
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const kernel = await compile(device, manifest);
  const { STORAGE, UNIFORM, COPY_DST } = GPUBufferUsage;
  const names = manifest({ n: 3, pos: 1 }).buffers.map(({ name }) => name);
  const buffers = {};
  for (const name of names) buffers[name] = device.createBuffer({ size: 2 ** 24, usage: STORAGE });
  const uniforms = device.createBuffer({ size: 256, usage: UNIFORM | COPY_DST });
  const pipelines = manifest.shaders.map((code) => (
    device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code }) } })
  ));
  const layouts = pipelines.map((pipeline) => pipeline.getBindGroupLayout(0));

  function bare(pass, { dispatches }) {
    for (const { shader, workgroups, bindings } of dispatches) {
      const entries = bindings.map(({ binding, buffer, offset, size, uniform }) => {
        if (uniform) device.queue.writeBuffer(uniforms, 0, new Uint32Array(uniform));
        return { binding, resource: uniform ? { buffer: uniforms } : { buffer: buffers[buffer], offset, size } };
      });
      pass.setPipeline(pipelines[shader]);
      pass.setBindGroup(0, device.createBindGroup({ layout: layouts[shader], entries }));
      pass.dispatchWorkgroups(...workgroups);
    }
  }

  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const sizes = Array.from({ length: RECORDS }, (_, n) => ({ n: 3 + n, pos: 1 + round + 5 * n }));
    const manifests = sizes.map((each) => manifest(each));
    const dispatches = manifests.reduce((count, each) => count + each.dispatches.length, 0);
    const ways = [(pass, n) => kernel.record(pass, buffers, sizes[n]), (pass, n) => bare(pass, manifests[n])];
    for (const [way, record] of ways.entries()) {
      await device.queue.onSubmittedWorkDone();
      const pass = device.createCommandEncoder().beginComputePass(), start = performance.now();
      for (let n = 0; n < RECORDS; n++) record(pass, n);
      times[way].push((performance.now() - start) / 1000 / dispatches);
      pass.end();
    }
  }
  return times.map((each) => each.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)]);
}
