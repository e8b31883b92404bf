// node node.js SCENARIOS NAME: play one scenario through the webgpu package, and print what it returns.
import { pathToFileURL } from "node:url";
import { create, globals } from "webgpu";

const [path, name] = process.argv.slice(2);
globalThis.gpu = create([]); // Dawn lives only as long as something holds this.
if (name === "example") Object.assign(globalThis, globals); // The host itself needs none of them.
const { play } = await import(pathToFileURL(path));
console.log(JSON.stringify(await play(globalThis.gpu, name)));
process.exit();
