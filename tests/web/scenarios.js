// Uses of host.js that the tests play in Chromium and in Node. They put the files that it imports beside it.
import { decode } from "./decode.js";
import { manifest as halves } from "./halves.kernel.js";
import { bind, compile } from "./host.js";
import { manifest as twice } from "./twice.kernel.js";
import { manifest as wide } from "./wide.kernel.js";

const MAP_READ = 0x1, COPY_SRC = 0x4, COPY_DST = 0x8, STORAGE = 0x80;

/** Play a scenario on a device that counts what it makes. Any error that the device reports is thrown. */
export async function play(gpu, name) {
  const device = await (await gpu.requestAdapter()).requestDevice();
  const made = { pipelines: 0, buffers: 0 }, alive = new Set();
  for (const method of ["createComputePipeline", "createComputePipelineAsync", "createShaderModule"]) {
    const original = device[method].bind(device);
    device[method] = (descriptor) => (made.pipelines++, original(descriptor));
  }
  const createBuffer = device.createBuffer.bind(device);
  device.createBuffer = (descriptor) => {
    const buffer = createBuffer(descriptor), destroy = buffer.destroy.bind(buffer);
    buffer.destroy = () => (alive.delete(buffer), destroy());
    made.buffers++;
    alive.add(buffer);
    return buffer;
  };
  device.pushErrorScope("validation");
  const result = await scenarios[name](device, made, alive), error = await device.popErrorScope();
  if (error) throw new Error(error.message);
  return result;
}

function filled(device, words) {
  const buffer = device.createBuffer({ size: words.byteLength, usage: STORAGE | COPY_SRC | COPY_DST });
  device.queue.writeBuffer(buffer, 0, words);
  return buffer;
}

/** The words of `buffer` after one submission of what `record` adds to a pass. */
async function after(device, buffer, record) {
  const encoder = device.createCommandEncoder(), pass = encoder.beginComputePass();
  const copy = device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
  record(pass);
  pass.end();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(MAP_READ);
  const words = new Uint32Array(copy.getMappedRange().slice(0));
  copy.destroy();
  return words;
}

const scenarios = {
  async example(device, made, alive) {
    let first, steps;
    for await (steps of decode(device, 500)) first ??= { ...made };
    return { steps, first, last: made, alive: alive.size };
  },

  /** Enough to fill several buffers of uniforms before anything is submitted. */
  async oneSubmission(device, made, alive) {
    const count = 14000, sizeOf = (turn) => 2 + turn % 61, kernel = await compile(device, halves);
    const pool = filled(device, new Uint32Array(64 + 128 * count).map((_, n) => (n < 64 ? n + 1 : 0)));
    let mostAlive, wrong = 0;
    const words = await after(device, pool, (pass) => {
      for (let turn = 0; turn < count; turn++) {
        const [y0, y1] = [256, 512].map((offset) => ({ buffer: pool, offset: offset + 512 * turn }));
        kernel.record(pass, { x: pool, y0, y1 }, { n: sizeOf(turn) });
      }
      mostAlive = alive.size - 2;
    });
    words.slice(64).forEach((word, at) => {
      const n = sizeOf(Math.floor(at / 128)), half = Math.ceil(n / 2), place = at % 128;
      wrong += word !== (place < half ? place + 1 : place >= 64 && place - 64 < n - half ? place - 63 + half : 0);
    });
    await device.queue.onSubmittedWorkDone();
    return { wrong, mostAlive, aliveAfter: alive.size - 1 };
  },

  async running(device) {
    const split = await compile(device, halves);
    const x = filled(device, new Uint32Array([1, 2, 0, 0])), y = filled(device, new Uint32Array(4));
    const results = [[...await after(device, y, bind(device, twice({ n: 2 }), [x, x, y]))]];
    const pool = filled(device, new Uint32Array(68).fill(5, 0, 2));
    const pooled = await after(device, pool, bind(device, twice({ n: 2 }), [pool, x, { buffer: pool, offset: 256 }]));
    results.push([...pooled.slice(64)]);
    for (const values of [[1, 2, 3], [], [7]]) {
      const outputs = await split.run({ x: new Uint32Array(values) }, { n: values.length });
      results.push(outputs.map((data) => [...new Uint32Array(data)]));
    }
    return results;
  },

  async refusals(device) {
    const [kernel, large, fixed] = await Promise.all([halves, wide, halves({ n: 4 })].map((k) => compile(device, k)));
    const pool = filled(device, new Uint32Array(256)), at = (offset) => ({ buffer: pool, offset });
    const record = (buffers, sizes = { n: 4 }, which = kernel) => () => which.record(null, buffers, sizes);
    const shaders = halves.shaders.map((source) => source.replace("size(128)", "size(512)"));
    const attempts = [
      record([at(1024), at(0), at(256)]),
      record([at(0), at(16), at(256)]),
      record([at(0), at(256), at(256)]),
      record([at(0), at(256), at(768)], { n: 65 }),
      record([at(0), at(256)]),
      record([at(0), at(256), device.createBuffer({ size: 16, usage: COPY_DST })]),
      record([], { m: 4 }),
      record([], { n: 1.5 }),
      record([], { n: 2 ** 27 }, large),
      record([], { n: 2 ** 26 }, large),
      () => compile(device, { ...halves({ n: 4 }), shaders }),
      () => compile(device, (sizes) => halves(sizes)),
      record([], { n: 4 }, fixed),
      () => (kernel.destroy(), kernel.destroy(), record([])()),
    ];
    const messages = [];
    for (const attempt of attempts) await (async () => attempt())().catch(({ message }) => messages.push(message));
    return messages;
  },
};
