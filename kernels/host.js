// A WebGPU host for a shapestride manifest.
//
//   const outputs = await run(device, manifest, [x]);  // Typed arrays in, an ArrayBuffer for each output back.
//
// To keep data on the device, call `bind` once with your own buffers and then `record` as often as you like.

/** Compile the manifest and bind `buffers`, an object of GPUBuffers by name. Returns record(computePass). */
export function bind(device, manifest, buffers) {
  const pipelines = new Map();
  const steps = manifest.dispatches.map(({ shader, entry_point, workgroups, bindings }) => {
    const key = `${shader} ${entry_point}`;
    if (!pipelines.has(key)) {
      const module = device.createShaderModule({ code: manifest.shaders[shader] });
      pipelines.set(key, device.createComputePipeline({ layout: "auto", compute: { module, entryPoint: entry_point } }));
    }
    const pipeline = pipelines.get(key);
    const entries = bindings.map(({ binding, buffer, offset, size, uniform }) => {
      if (!uniform) return { binding, resource: { buffer: buffers[buffer], offset, size } };
      const words = filled(device, 4 * uniform.length, GPUBufferUsage.UNIFORM, new Uint32Array(uniform));
      return { binding, resource: { buffer: words } };
    });
    return { pipeline, workgroups, group: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }) };
  });
  return (pass) => {
    for (const { pipeline, group, workgroups } of steps) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(...workgroups);
    }
  };
}

/** Run the manifest once. `contents` fill its buffers in order: the inputs, then any outputs to start from. */
export async function run(device, manifest, contents) {
  device.pushErrorScope("validation");
  const buffers = {};
  manifest.buffers.forEach(({ name, bytes }, n) => {
    if (bytes) buffers[name] = filled(device, bytes, GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC, contents[n]);
  });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  bind(device, manifest, buffers)(pass);
  pass.end();
  const readable = manifest.buffers.filter(({ role }) => role === "output").map(({ name, bytes }) => {
    if (!bytes) return null;
    const copy = device.createBuffer({ size: bytes, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
    encoder.copyBufferToBuffer(buffers[name], 0, copy, 0, bytes);
    return copy;
  });
  device.queue.submit([encoder.finish()]);
  const error = await device.popErrorScope();
  if (error) throw new Error(error.message);
  return Promise.all(readable.map(async (copy) => {
    if (!copy) return new ArrayBuffer(0);
    await copy.mapAsync(GPUMapMode.READ);
    return copy.getMappedRange().slice(0);
  }));
}

function filled(device, size, usage, array) {
  const buffer = device.createBuffer({ size, usage, mappedAtCreation: true });
  if (array) new Uint8Array(buffer.getMappedRange()).set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
  buffer.unmap();
  return buffer;
}
