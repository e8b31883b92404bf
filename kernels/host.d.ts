// The types of host.js, a WebGPU host for shapestride kernels.
/// <reference types="@webgpu/types" />

/** A buffer of a kernel. `bytes` is the size to allocate: its elements, rounded up to 16. */
export interface BufferEntry {
  name: string;
  /** "input" or "output". */
  role: string;
  dtype: string;
  shape: number[];
  bytes: number;
}

/** Either `size` bytes of `buffer` from `offset`, or the u32 words of a uniform. */
export type Binding =
  | { binding: number; buffer: string; offset: number; size: number }
  | { binding: number; uniform: number[] };

export interface Dispatch {
  shader: number;
  entry_point: string;
  workgroups: number[];
  bindings: Binding[];
}

/** A whole run, as `kernel.manifest()` gives it. */
export interface Manifest {
  format: number;
  buffers: BufferEntry[];
  shaders: string[];
  dispatches: Dispatch[];
}

/** The dynamic dimensions and the scalars, by name. */
export type Sizes = Record<string, number>;

/** The function that a kernel's module exports as `manifest`. */
export interface ManifestFunction {
  (sizes: Sizes): Manifest;
  shaders: string[];
}

/** Where a buffer of the kernel lies. An offset is a multiple of `minStorageBufferOffsetAlignment`. */
export type Place = GPUBuffer | { buffer: GPUBuffer; offset?: number };

/** Something for each buffer, in the manifest's order or by name. */
export type ByBuffer<T> = readonly (T | null | undefined)[] | Readonly<Record<string, T | null | undefined>>;

/** Exactly the elements of a buffer: as bytes, in a typed array of their type, or in an unsigned one. */
export type Contents = ArrayBufferLike | ArrayBufferView;

export interface Compiled {
  /** Add the dispatches for these sizes to `pass`. It compiles nothing, and adds nothing if it throws. */
  record(pass: GPUComputePassEncoder, buffers: ByBuffer<Place>, sizes?: Sizes): void;
  /** Upload the inputs, and any outputs to start from; run; and read back the outputs. */
  run(inputs: ByBuffer<Contents>, sizes?: Sizes): Promise<ArrayBuffer[]>;
  /** Free what the kernel holds. Submit what it has recorded first. */
  destroy(): void;
}

/** Build every pipeline of a kernel, once. */
export function compile(device: GPUDevice, source: Manifest | ManifestFunction): Promise<Compiled>;

/** Compile a manifest at once, and bind it to `buffers` for good. The result adds its dispatches to a pass. */
export function bind(
  device: GPUDevice,
  manifest: Manifest,
  buffers: ByBuffer<Place>,
): (pass: GPUComputePassEncoder) => void;

/** Compile a manifest and run it once, as `Compiled.run` does. */
export function run(device: GPUDevice, manifest: Manifest, inputs: ByBuffer<Contents>): Promise<ArrayBuffer[]>;
