// A WebGPU host for shapestride kernels. host.d.ts describes what it exports.
//
//   const kernel = await compile(device, manifest);   // A manifest, or the function from a kernel's module.
//   kernel.record(pass, { x, y }, { seq: 17 });       // On your own buffers, at any sizes;
//   const outputs = await kernel.run([data], sizes);  // or from typed arrays to ArrayBuffers.

/** @import { BufferEntry, ByBuffer, Contents, Manifest, Place, Sizes } from "./host.js" */
/** @typedef {{ buffer: GPUBuffer, offset: number }} Spot */
/** @typedef {Map<string, Spot>} Places */
/** @typedef {{ shader: number, entry_point: string }} Stage */
/** @typedef {{ pipeline: GPUComputePipeline, layout: GPUBindGroupLayout }} Pipeline */
/** @typedef {(stage: Stage) => Pipeline} Pipelines */
/** @typedef {(bytes: number) => Spot} Reserve */

const FORMAT = 1;
// GPUBufferUsage and GPUMapMode are not globals in Node.
const MAP_READ = 0x1, COPY_SRC = 0x4, COPY_DST = 0x8, UNIFORM = 0x40, STORAGE = 0x80;
const ARENA_BYTES = 1 << 20;

/** @type {typeof import("./host.js").compile} */
export async function compile(device, source) {
  if (typeof source !== "function") checkFormat(source);
  if (!Array.isArray(source.shaders)) {
    throw new TypeError("the source must be a manifest, or the very function that a kernel's module exports");
  }
  const stages = typeof source === "function" ? stagesIn(source.shaders) : source.dispatches;
  const pipelines = await built(device, source.shaders.map(withWritableInputs), stages);
  /** @type {Arena | null} */
  let arena = Arena.join(device);

  /** @param {Sizes | undefined} sizes */
  function manifestAt(sizes = {}) {
    if (!arena) throw new Error("the kernel has been destroyed");
    if (typeof source === "function") return checkFormat(source(sizes));
    if (Object.keys(sizes).length) throw new TypeError("a manifest has its sizes already; compile a kernel's module");
    return source;
  }

  return {
    record(pass, buffers, sizes) {
      const manifest = manifestAt(sizes), uniforms = /** @type {Arena} */ (arena);
      const places = placesOf(device, manifest, buffers);
      checkApart(manifest, places, true);
      recorder(device, manifest, places, pipelines, (bytes) => uniforms.reserve(bytes))(pass);
    },
    async run(inputs, sizes) {
      const manifest = manifestAt(sizes);
      return runOnce(device, manifest, dataOf(manifest, inputs), pipelines);
    },
    destroy() {
      arena?.leave();
      arena = null;
    },
  };
}

/** @type {typeof import("./host.js").bind} */
export function bind(device, manifest, buffers) {
  const places = placesOf(device, checkFormat(manifest), buffers);
  const [read, written] = ["input", "output"].map((wanted) => new Set(
    manifest.buffers.filter(({ role, bytes }) => bytes && role === wanted).map(({ name }) => places.get(name)?.buffer),
  ));
  const pooled = [...read].some((buffer) => written.has(buffer));
  checkApart(manifest, places, pooled);
  const shaders = pooled ? manifest.shaders.map(withWritableInputs) : manifest.shaders;
  /** @type {Reserve} */
  const reserve = (size) => ({ buffer: device.createBuffer({ size, usage: UNIFORM | COPY_DST }), offset: 0 });
  return recorder(device, manifest, places, builtOnDemand(device, shaders), reserve);
}

/** @type {typeof import("./host.js").run} */
export async function run(device, manifest, inputs) {
  const data = dataOf(checkFormat(manifest), inputs);
  return runOnce(device, manifest, data, await built(device, manifest.shaders, manifest.dispatches));
}

// Pipelines.

/**
 * WebGPU lets no buffer be both read-only and writable in a dispatch, even in different ranges. So for a pool, a
 * shader's inputs are declared writable. It still only reads them.
 * @param {string} source
 */
function withWritableInputs(source) {
  return source.replaceAll("var<storage, read>", "var<storage, read_write>");
}

/** @type {(shaders: string[]) => Stage[]} */
function stagesIn(shaders) {
  return shaders.map((source, shader) => ({ shader, entry_point: String(/^fn (\w+)/m.exec(source)?.[1]) }));
}

/** @param {Stage} stage */
function keyOf({ shader, entry_point }) {
  return `${shader} ${entry_point}`;
}

/** @type {(device: GPUDevice, shaders: string[], stage: Stage) => GPUComputePipelineDescriptor} */
function descriptorOf(device, shaders, { shader, entry_point }) {
  const source = shaders[shader], lanes = Number(/@workgroup_size\((\d+)/.exec(source)?.[1]);
  if (source.split("@compute").length === 2) { // Otherwise the declarations are not all this entry point's.
    const words = Number(/var<workgroup>.*, (\d+)>;/.exec(source)?.[1]);
    checkLimit(device, "maxComputeInvocationsPerWorkgroup", lanes, "a shader");
    checkLimit(device, "maxComputeWorkgroupSizeX", lanes, "a shader");
    checkLimit(device, "maxComputeWorkgroupStorageSize", 4 * words, "a shader");
    checkLimit(device, "maxStorageBuffersPerShaderStage", source.split("var<storage").length - 1, "a shader");
  }
  return { layout: "auto", compute: { module: device.createShaderModule({ code: source }), entryPoint: entry_point } };
}

/** @param {GPUComputePipeline} pipeline */
function withLayout(pipeline) {
  return { pipeline, layout: pipeline.getBindGroupLayout(0) };
}

/** @type {(device: GPUDevice, shaders: string[], stages: Stage[]) => Promise<Pipelines>} */
async function built(device, shaders, stages) {
  const pipelines = new Map(), distinct = new Map(stages.map((stage) => [keyOf(stage), stage]));
  await checked(device, () => Promise.all([...distinct].map(async ([key, stage]) => {
    pipelines.set(key, withLayout(await device.createComputePipelineAsync(descriptorOf(device, shaders, stage))));
  })));
  return (stage) => pipelines.get(keyOf(stage));
}

/** @type {(device: GPUDevice, shaders: string[]) => Pipelines} */
function builtOnDemand(device, shaders) {
  const pipelines = new Map();
  return (stage) => {
    if (!pipelines.has(keyOf(stage))) {
      pipelines.set(keyOf(stage), withLayout(device.createComputePipeline(descriptorOf(device, shaders, stage))));
    }
    return pipelines.get(keyOf(stage));
  };
}

// Recording.

/**
 * The uniforms of all the compiled kernels on a device.
 *
 * Nothing tells when recorded work is submitted, so no uniform is ever written over. A full buffer is replaced, and
 * destroyed after its successor is full too. Submitting work as old as that fails validation, and does not run wrongly.
 */
class Arena {
  /** @type {WeakMap<GPUDevice, Arena>} */
  static #all = new WeakMap();
  #users = 0;
  #used = 0;
  /** @type {GPUBuffer | undefined} */
  #previous;

  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
    this.buffer = this.#allocate(ARENA_BYTES);
  }

  /** @param {GPUDevice} device */
  static join(device) {
    const arena = Arena.#all.get(device) ?? new Arena(device);
    Arena.#all.set(device, arena);
    arena.#users += 1;
    return arena;
  }

  leave() {
    if (--this.#users) return;
    Arena.#all.delete(this.device);
    this.#previous?.destroy();
    this.buffer.destroy();
  }

  /** @type {Reserve} */
  reserve(bytes) {
    if (this.#used + bytes > this.buffer.size) {
      const oldest = this.#previous;
      // That waits at least for the caller to yield, so one submission may hold any number of dispatches.
      if (oldest) this.device.queue.onSubmittedWorkDone().then(() => oldest.destroy());
      [this.#previous, this.buffer, this.#used] = [this.buffer, this.#allocate(Math.max(bytes, ARENA_BYTES)), 0];
    }
    this.#used += bytes;
    return { buffer: this.buffer, offset: this.#used - bytes };
  }

  /** @param {number} size */
  #allocate(size) {
    return this.device.createBuffer({ label: "shapestride uniforms", size, usage: UNIFORM | COPY_DST });
  }
}

/**
 * Write the uniforms and make the bind groups. The result adds the dispatches to a pass.
 * @type {(device: GPUDevice, manifest: Manifest, places: Places, pipelines: Pipelines, reserve: Reserve)
 *   => (pass: GPUComputePassEncoder) => void}
 */
function recorder(device, manifest, places, pipelines, reserve) {
  const uniforms = writeUniforms(device, manifest, reserve);
  const steps = manifest.dispatches.map((dispatch) => {
    const { pipeline, layout } = pipelines(dispatch);
    const entries = dispatch.bindings.map((each) => {
      const { buffer, offset } = /** @type {Spot} */ ("uniform" in each ? uniforms.get(each) : places.get(each.buffer));
      const [skipped, size] = "uniform" in each ? [0, 4 * each.uniform.length] : [each.offset, each.size];
      return { binding: each.binding, resource: { buffer, offset: offset + skipped, size } };
    });
    return { pipeline, workgroups: dispatch.workgroups, group: device.createBindGroup({ layout, entries }) };
  });
  return (pass) => {
    for (const { pipeline, group, workgroups: [x, y, z] } of steps) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(x, y, z);
    }
  };
}

/** @type {(device: GPUDevice, manifest: Manifest, reserve: Reserve) => Map<object, Spot>} */
function writeUniforms(device, manifest, reserve) {
  const alignment = device.limits.minUniformBufferOffsetAlignment, resources = new Map();
  const uniforms = manifest.dispatches.flatMap(({ bindings }) => bindings.filter((each) => "uniform" in each));
  const room = uniforms.map(({ uniform }) => Math.ceil(4 * uniform.length / alignment) * alignment);
  if (!uniforms.length) return resources;
  const words = new Uint32Array(room.reduce((a, b) => a + b) / 4), { buffer, offset } = reserve(words.byteLength);
  let start = 0;
  uniforms.forEach((each, n) => {
    words.set(each.uniform, start / 4);
    resources.set(each, { buffer, offset: offset + start });
    start += room[n];
  });
  device.queue.writeBuffer(buffer, offset, words);
  return resources;
}

// Checks.

/** @param {Manifest} manifest */
function checkFormat(manifest) {
  if (manifest?.format === FORMAT) return manifest;
  throw new Error(`this host runs a manifest of format ${FORMAT}, and this one has the format ${manifest?.format}`);
}

/** @type {(device: GPUDevice, limit: keyof GPUSupportedLimits, needed: number, what: string) => void} */
function checkLimit(device, limit, needed, what) {
  if (needed > Number(device.limits[limit])) {
    throw new RangeError(`${what} needs a ${limit} of ${needed}, and the device's is ${device.limits[limit]}`);
  }
}

/**
 * Refuse a manifest that was planned for more than this device grants.
 * @type {(device: GPUDevice, manifest: Manifest) => void}
 */
function checkDevice(device, manifest) {
  const alignment = device.limits.minStorageBufferOffsetAlignment;
  for (const { name, bytes } of manifest.buffers) checkLimit(device, "maxBufferSize", bytes, name);
  for (const { workgroups, bindings } of manifest.dispatches) {
    checkLimit(device, "maxComputeWorkgroupsPerDimension", Math.max(...workgroups), "a dispatch");
    for (const each of bindings) {
      if ("uniform" in each) {
        checkLimit(device, "maxUniformBufferBindingSize", 4 * each.uniform.length, "a dispatch");
      } else if (each.offset % alignment) {
        throw new RangeError(`${each.buffer} is planned for a minStorageBufferOffsetAlignment below ${alignment}`);
      } else {
        checkLimit(device, "maxStorageBufferBindingSize", each.size, each.buffer);
      }
    }
  }
}

/**
 * What was given for each of the manifest's buffers.
 * @type {<T>(manifest: Manifest, given: ByBuffer<T>, what: string) => (T | null | undefined)[]}
 */
function inOrder({ buffers }, given, what) {
  if (Array.isArray(given) && given.length <= buffers.length) return buffers.map((_, n) => given[n]);
  if (kindOf(given) !== "Object") {
    throw new TypeError(`the ${what} must be an Array, of ${buffers.length} items at most, or an object by name`);
  }
  return buffers.map(({ name }) => (Object.hasOwn(given, name) ? Reflect.get(given, name) : undefined));
}

/** @param {unknown} value */
function kindOf(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/**
 * Where each buffer that is not empty lies.
 * @type {(device: GPUDevice, manifest: Manifest, buffers: ByBuffer<Place>) => Places}
 */
function placesOf(device, manifest, buffers) {
  checkDevice(device, manifest);
  const given = inOrder(manifest, buffers, "buffers"), alignment = device.limits.minStorageBufferOffsetAlignment;
  /** @type {Places} */
  const places = new Map();
  manifest.buffers.forEach(({ name, bytes }, n) => {
    if (!bytes) return;
    const place = Object(given[n]), { buffer, offset = 0 } = "buffer" in place ? place : { buffer: place };
    if (!Number.isSafeInteger(offset) || offset < 0 || offset % alignment) {
      const wanted = `a multiple of the minStorageBufferOffsetAlignment, ${alignment}`;
      throw new RangeError(`the offset of ${name} must be ${wanted}, not ${offset}`);
    }
    if (!(buffer?.size >= offset + bytes) || !(buffer.usage & STORAGE)) {
      throw new RangeError(`${name} must be a GPUBuffer of ${offset + bytes} bytes or more, with STORAGE usage`);
    }
    if (buffer.mapState !== "unmapped") throw new Error(`${name} is mapped`);
    places.set(name, { buffer, offset });
  });
  return places;
}

/**
 * Refuse writable buffers that overlap.
 * @type {(manifest: Manifest, places: Places, inputsToo: boolean) => void}
 */
function checkApart(manifest, places, inputsToo) {
  const spans = manifest.buffers.flatMap(({ name, role, bytes }) => {
    const place = places.get(name);
    return place && (inputsToo || role === "output") ? [{ ...place, name, end: place.offset + bytes }] : [];
  });
  const latest = new Map();
  for (const span of spans.sort((a, b) => a.offset - b.offset)) {
    const before = latest.get(span.buffer);
    if (before?.end > span.offset) throw new RangeError(`${before.name} and ${span.name} overlap`);
    latest.set(span.buffer, span);
  }
}

// Running on host data.

/**
 * The bytes of a buffer's elements, without the padding that `bytes` includes.
 * @param {BufferEntry} entry
 */
function dataBytes({ dtype, shape }) {
  const width = dtype === "bool" ? 1 : Number(/\d+/.exec(dtype)) / 8;
  return shape.reduce((count, extent) => count * extent, width);
}

/**
 * The bytes that each buffer starts with, or undefined for an output that starts as zeros.
 * @type {(manifest: Manifest, inputs: ByBuffer<Contents>) => (Uint8Array | undefined)[]}
 */
function dataOf(manifest, inputs) {
  const contents = inOrder(manifest, inputs, "inputs"), names = manifest.buffers.map(({ name }) => name);
  const unknown = !Array.isArray(inputs) && Object.keys(inputs).find((name) => !names.includes(name));
  if (unknown) throw new TypeError(`the kernel has no buffer ${unknown}`);
  return manifest.buffers.map((entry, n) => {
    const { name, role, dtype, shape } = entry, content = contents[n], kind = kindOf(content);
    if (content == null && role === "output") return undefined;
    if (content == null || !(ArrayBuffer.isView(content) || kind.endsWith("ArrayBuffer"))) {
      const found = content == null ? "missing" : `a plain ${kind}`;
      throw new TypeError(`${name} must be a typed array or an ArrayBuffer, but is ${found}`);
    }
    // Unsigned arrays are how JavaScript holds raw bits, so they serve for any type.
    const type = /^(?:Big)?((?:Int|Float)\d+)Array$/.exec(kind)?.[1].toLowerCase();
    if (type && type !== dtype) throw new TypeError(`${name} holds ${dtype}, but was given ${kind}`);
    if (content.byteLength !== dataBytes(entry)) {
      const wanted = `[${shape}] of ${dtype}, or ${dataBytes(entry)} bytes`;
      throw new RangeError(`${name} is ${wanted}, but was given ${content.byteLength}`);
    }
    const isView = ArrayBuffer.isView(content);
    return isView ? new Uint8Array(content.buffer, content.byteOffset, content.byteLength) : new Uint8Array(content);
  });
}

/**
 * The result of `work()`, or the first error that it threw or that the device reported before it yielded.
 * @type {<T>(device: GPUDevice, work: () => T | Promise<T>) => Promise<T>}
 */
async function checked(device, work) {
  const filters = /** @type {const} */ (["validation", "out-of-memory"]);
  for (const filter of filters) device.pushErrorScope(filter);
  // An async function runs at once up to its first await, so the scopes close even if `work` throws.
  const result = (async () => work())();
  const [errors] = await Promise.all([Promise.all(filters.map(() => device.popErrorScope())), result.catch(() => {})]);
  const error = errors.find(Boolean);
  if (error) throw new Error(error.message);
  return result;
}

/**
 * @type {(device: GPUDevice, manifest: Manifest, data: (Uint8Array | undefined)[], pipelines: Pipelines)
 *   => Promise<ArrayBuffer[]>}
 */
async function runOnce(device, manifest, data, pipelines) {
  checkDevice(device, manifest);
  /** @type {GPUBuffer[]} */
  const created = [];
  /** @type {(size: number, usage: number, bytes?: Uint8Array) => Spot} */
  function create(size, usage, bytes) {
    const buffer = device.createBuffer({ size, usage, mappedAtCreation: Boolean(bytes) });
    created.push(buffer);
    if (bytes) {
      new Uint8Array(buffer.getMappedRange()).set(bytes);
      buffer.unmap();
    }
    return { buffer, offset: 0 };
  }

  function submit() {
    /** @type {Places} */
    const places = new Map();
    manifest.buffers.forEach(({ name, bytes }, n) => {
      if (bytes) places.set(name, create(bytes, STORAGE | COPY_SRC, data[n]));
    });
    const encoder = device.createCommandEncoder(), pass = encoder.beginComputePass();
    recorder(device, manifest, places, pipelines, (size) => create(size, UNIFORM | COPY_DST))(pass);
    pass.end();
    const outputs = manifest.buffers.filter(({ role }) => role === "output").map((entry) => {
      const source = places.get(entry.name)?.buffer, copy = source && create(entry.bytes, MAP_READ | COPY_DST).buffer;
      if (source && copy) encoder.copyBufferToBuffer(source, 0, copy, 0, entry.bytes);
      return { entry, copy };
    });
    device.queue.submit([encoder.finish()]);
    return outputs;
  }

  try {
    return await Promise.all((await checked(device, submit)).map(async ({ entry, copy }) => {
      await copy?.mapAsync(MAP_READ);
      return copy?.getMappedRange().slice(0, dataBytes(entry)) ?? new ArrayBuffer(0);
    }));
  } finally {
    for (const buffer of created) buffer.destroy();
  }
}
