/* global dtype */ /* eslint-disable no-unused-vars -- A module gets those of these functions that it calls. */

/** The sizes as BigInts, given the name and the least value of each. */
function read(sizes, wanted) {
  const names = wanted.map(([name]) => name), given = Object.keys(sizes ?? {});
  if (given.length !== names.length || !names.every((name) => Object.hasOwn(sizes, name))) {
    const [expected, found] = [names, given].map((each) => each.join(", ") || "none");
    throw new TypeError(`the dynamic dimensions are ${expected}, but the sizes given are ${found}`);
  }
  return wanted.map(([name, least]) => {
    if (Number.isSafeInteger(sizes[name]) && sizes[name] >= least) return BigInt(sizes[name]);
    throw new RangeError(`${name} must be a whole Number from ${least} to 2^53 - 1, not ${String(sizes[name])}`);
  });
}

function buffer(name, role, shape, bytes) {
  return { name, role, dtype, shape: shape.map(Number), bytes: Number(bytes) };
}

function dispatch(shader, entry_point, groups, windows, words) {
  const bindings = windows.map(([buffer, offset, size], binding) => (
    { binding, buffer, offset: Number(offset), size: Number(size) }
  ));
  const uniform = words.map((word) => Number(BigInt.asUintN(32, word)));
  if (uniform.length) bindings.push({ binding: bindings.length, uniform });
  return { shader, entry_point, workgroups: [Number(groups), 1, 1], bindings };
}

function min(a, b) { return a < b ? a : b; }

function max(a, b) { return a < b ? b : a; }

function floorDiv(a, b) { return a / b - BigInt(a % b < 0n); }

function floorMod(a, b) { return ((a % b) + b) % b; }

/** Whether a flat layout gives no offset twice. Its offsets fit a buffer, so each can be marked. */
function isInjective(extents, strides) {
  const modes = extents.map((extent, n) => [Number(extent), Math.abs(Number(strides[n]))]);
  const seen = new Uint8Array(modes.reduce((span, [extent, stride]) => span + (extent - 1) * stride, 1));
  const marks = (mode, offset) => {
    if (mode === modes.length) return !seen[offset]++;
    for (let n = 0; n < modes[mode][0]; n++) if (!marks(mode + 1, offset + n * modes[mode][1])) return false;
    return true;
  };
  return marks(0, 0);
}
