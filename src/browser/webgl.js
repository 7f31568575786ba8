// The JavaScript half of webgl.cpp: contexts on canvases of our own, made known to Emscripten's
// OpenGL ES.
addToLibrary({
  // Gives 0 if the browser refuses.
  wavekiln_gl_create__deps: ['$GL'],
  wavekiln_gl_create: () => {
    const attributes = {depth: false, antialias: false, powerPreference: 'high-performance'};
    // A worker has no document, and older browsers have no WebGL on an OffscreenCanvas.
    const canvas = globalThis.document?.createElement('canvas') ?? new OffscreenCanvas(1, 1);
    canvas.width = canvas.height = 1;
    const context = canvas.getContext('webgl2', attributes);
    if (!context || context.isContextLost()) return 0;
    context.getExtension('WEBGL_debug_renderer_info');
    return GL.registerContext(context, {majorVersion: 2, minorVersion: 0});
  },

  // A page may have only a few contexts, and the garbage collector is slow to end them.
  wavekiln_gl_destroy__deps: ['$GL'],
  wavekiln_gl_destroy: (handle) => {
    GL.getContext(handle).GLctx.getExtension('WEBGL_lose_context')?.loseContext();
    GL.deleteContext(handle);
  },

  // Gives the context that was current.
  wavekiln_gl_make_current__deps: ['$GL'],
  wavekiln_gl_make_current: (handle) => {
    const before = GL.currentContext?.handle ?? 0;
    GL.makeContextCurrent(handle);
    return before;
  },

  wavekiln_gl_is_lost__deps: ['$GL'],
  wavekiln_gl_is_lost: (handle) => GL.getContext(handle).GLctx.isContextLost(),
});
