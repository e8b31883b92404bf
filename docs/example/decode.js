// A sequence that grows by a token a step, with every tensor in one buffer. kernels.py writes the three imports.
import { manifest as appendManifest } from "./append.js";
import { manifest as headsManifest } from "./heads.js";
import { compile } from "./host.js";

const HEADS = 4, DEPTH = 16, WIDTH = HEADS * DEPTH, TOKENS = 512;
const SLOT = TOKENS * WIDTH * 2; // The bytes of a full cache of float16.

/** Run `steps` steps, and yield the length of the sequence once each has been checked. */
export async function* decode(device, steps) {
  const [append, heads] = await Promise.all([appendManifest, headsManifest].map((each) => compile(device, each)));
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const pool = device.createBuffer({ size: 6 * SLOT, usage: STORAGE | COPY_SRC | COPY_DST });
  const staging = device.createBuffer({ size: 3 * SLOT, usage: MAP_READ | COPY_DST });
  const [q, k, v, qkv, keys, values] = [0, 1, 2, 3, 4, 5].map((n) => ({ buffer: pool, offset: n * SLOT }));
  const tokens = [];
  try {
    for (let pos = 0; pos < steps; pos++) {
      tokens.push(crypto.getRandomValues(new Uint16Array(3 * WIDTH)));
      device.queue.writeBuffer(pool, qkv.offset, tokens[pos]);

      const encoder = device.createCommandEncoder(), pass = encoder.beginComputePass();
      append.record(pass, { x0: qkv, y0: q, x1: keys, x2: values }, { new: 1, pos });
      heads.record(pass, [keys, values, k, v], { seq: pos + 1 });
      pass.end();
      encoder.copyBufferToBuffer(pool, 0, staging, 0, staging.size);
      device.queue.submit([encoder.finish()]);

      await staging.mapAsync(GPUMapMode.READ);
      check(tokens, ...[q, k, v].map(({ offset }) => new Uint16Array(staging.getMappedRange(offset, SLOT))));
      staging.unmap();
      yield tokens.length;
    }
  } finally {
    for (const each of [append, heads, pool, staging]) each.destroy();
  }
}

/** q is the last token's, k is [head][depth][token], and v is [head][token][depth]. */
function check(tokens, q, k, v) {
  const seq = tokens.length;
  for (let column = 0; column < WIDTH; column++) {
    const head = Math.floor(column / DEPTH), depth = column % DEPTH;
    const right = q[column] === tokens[seq - 1][column] && tokens.every((token, n) => (
      k[column * seq + n] === token[WIDTH + column] && v[(head * seq + n) * DEPTH + depth] === token[2 * WIDTH + column]
    ));
    if (!right) throw new Error(`column ${column} is wrong with ${seq} tokens`);
  }
}
