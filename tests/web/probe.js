// Passes requests to probe.cpp, and lets a test make the browser seem poorer or lose its GPU.

const contexts = [];
const devices = [];

function replace(prototype, name, replacement) {
  const original = prototype[name];
  prototype[name] = function(
      ...values) { return replacement(() => original.apply(this, values), ...values); };
}

replace(HTMLCanvasElement.prototype, 'getContext', (call) => contexts[contexts.length] = call());
replace(GPUAdapter.prototype, 'requestDevice', async (call) => {
  const device = await call();
  devices.push(device);
  return device;
});

const pretend = {
  no_webgpu: () => delete Navigator.prototype.gpu,
  no_adapter: () => replace(GPU.prototype, 'requestAdapter', async () => null),
  no_webgl2: () => replace(HTMLCanvasElement.prototype, 'getContext', () => null),
  no_jspi: () => delete WebAssembly.Suspending && delete WebAssembly.promising,
  hardware_webgl2: () => replace(
      WebGL2RenderingContext.prototype, 'getParameter',
      (call, name) => name === 0x9246 /* UNMASKED_RENDERER_WEBGL */ ? 'Mali-G78' : call()),
};

const lose = {
  webgpu: () => devices.forEach((device) => device.destroy()),
  webgl2: () => contexts.forEach((gl) => gl.getExtension('WEBGL_lose_context')?.loseContext()),
};

let loading;

async function ask(request) {
  const module = await (loading ??= import('./web_probe.js').then((file) => file.default()));
  const answer = await module._answer(module.stringToNewUTF8(JSON.stringify(request)));
  return JSON.parse(module.UTF8ToString(answer));
}
