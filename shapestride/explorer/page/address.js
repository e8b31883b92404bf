// The page's state, kept in its address. A long text is compressed, since browsers cut an address off at about 2 MB.

const LONG = 2000;

const piped = (bytes, stream) => new Response(new Blob([bytes]).stream().pipeThrough(stream));

export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

async function packed(text) {
  const bytes = new Uint8Array(await piped(text, new CompressionStream("deflate")).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export const fragmentOf = (state) => `#${new URLSearchParams(state)}`;

let latest, retry;

export async function writeAddress({ text, ...options }) {
  const mine = (latest = {});
  const fragment = fragmentOf({ ...(text.length > LONG ? { packed: await packed(text) } : { text }), ...options });
  if (latest !== mine) return;
  // Browsers drop changes to the address that come too fast, so the last one is made again until it holds.
  const write = () => {
    clearTimeout(retry);
    if (latest !== mine || location.hash === fragment) return;
    retry = setTimeout(write, 500);
    history.replaceState(null, "", fragment);
    if (location.hash === fragment) clearTimeout(retry);
  };
  write();
}

export async function readAddress() {
  latest = null;
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (state.packed) state.text = await piped(fromBase64(state.packed), new DecompressionStream("deflate")).text();
  return state;
}
