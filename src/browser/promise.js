// The JavaScript half of promise.h. It also lets a module that was linked for JSPI start in a
// browser without it, where WebGL 2 and the simulator, which never wait, still work.
addToLibrary({
  $Wavekiln__deps: ['$Asyncify'],
  $Wavekiln__postset: 'Wavekiln.adaptSuspension();',
  $Wavekiln: {
    promise: null,
    failure: null,

    canWait: () => 'Suspending' in WebAssembly,

    // `code` is the name of an ErrorCode.
    error: (code, message) => Object.assign(new Error(message), {wavekilnCode: code}),

    // Calls an async function, for which C++ then waits.
    start(work) {
      Wavekiln.promise = work().then(() => true, (error) => {
        Wavekiln.failure = error;
        return false;
      });
    },

    adaptSuspension() {
      if (!Wavekiln.canWait()) {
        Asyncify.instrumentWasmImports = (imports) => imports;
        Asyncify.makeAsyncFunction = (exported) => async (...values) => exported(...values);
        return;
      }
      // All calls share one C++ stack, and the library's locks do nothing without threads. So a
      // call that comes while another waits for the GPU takes its turn afterwards.
      const makeAsync = Asyncify.makeAsyncFunction;
      Asyncify.makeAsyncFunction = (exported) => {
        const call = makeAsync(exported);
        return async (...values) => {
          for (let seen = null; seen !== Wavekiln.promise;) await (seen = Wavekiln.promise);
          return call(...values);
        };
      };
    },
  },

  wavekiln_can_wait__deps: ['$Wavekiln'],
  wavekiln_can_wait: () => Wavekiln.canWait(),

  // The very same promise, so that the waiting call goes on before those that queue behind it.
  wavekiln_wait__deps: ['$Wavekiln'],
  wavekiln_wait__async: true,
  wavekiln_wait: () => Wavekiln.promise,

  wavekiln_failure_code__deps: ['$Wavekiln', '$stringToNewUTF8'],
  wavekiln_failure_code: () => stringToNewUTF8(Wavekiln.failure.wavekilnCode ?? ''),

  wavekiln_failure_message__deps: ['$Wavekiln', '$stringToNewUTF8'],
  wavekiln_failure_message: () => stringToNewUTF8(Wavekiln.failure.message),
});
