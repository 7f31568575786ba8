// The JavaScript half of webgpu.cpp: navigator.gpu, with its objects named by numbers.
const WavekilnWebGpu = {
  $WavekilnGpu__deps: ['$Wavekiln'],
  $WavekilnGpu: {
    objects: {},
    lastId: 0,
    // Of the adapter that was last found: its limits, features and names.
    facts: {},
    // One of each is always open, so that a wait learns of all errors before it. The event for
    // uncaptured errors promises no order.
    scopes: ['validation', 'out-of-memory', 'internal'],

    findAdapter: async () => {
      const adapter = await navigator.gpu?.requestAdapter({powerPreference: 'high-performance'});
      if (adapter) return adapter;
      let reason = 'the browser offers no WebGPU adapter; its settings may say why';
      if (!navigator.gpu) reason = 'this browser has no WebGPU';
      if (!isSecureContext) reason = 'WebGPU needs a page from https or from localhost';
      throw Wavekiln.error('unavailable', reason);
    },

    limitsOf(adapter) {
      const limits = {};
      for (const name in adapter.limits) {
        if (/^max(Buffer|StorageBuffer|Compute)|OffsetAlignment$/.test(name)) {
          limits[name] = adapter.limits[name];
        }
      }
      return limits;
    },

    encoder(gpu) {
      gpu.pass?.end();
      gpu.pass = null;
      return gpu.encoder ??= gpu.device.createCommandEncoder();
    },

    submit(gpu) {
      if (gpu.encoder) gpu.device.queue.submit([WavekilnGpu.encoder(gpu).finish()]);
      gpu.encoder = null;
    },

    // Gives what `promise` does, unless the device is lost or has an error to report.
    checked: async (gpu, promise) => {
      const popped = WavekilnGpu.scopes.map(() => gpu.device.popErrorScope());
      for (const scope of WavekilnGpu.scopes) gpu.device.pushErrorScope(scope);
      const outcomes = await Promise.allSettled([promise, ...popped]);
      // Running out of memory comes first, as the cause of the validation errors that follow it.
      const error = outcomes.slice(1).find(({value}) => value)?.value;
      const rejected = outcomes.find(({status}) => status === 'rejected');
      // Promises are rejected a little before the loss that caused it is told.
      if (rejected && !error && !rejected.reason.wavekilnCode) {
        await Promise.race([gpu.device.lost, new Promise((wake) => setTimeout(wake, 1000))]);
      }
      if (gpu.loss) {
        throw Wavekiln.error(
            'device_lost', `the WebGPU device is lost (${gpu.loss}); open the device again`);
      }
      if (error) {
        const code = error instanceof GPUOutOfMemoryError ? 'out_of_memory' : 'device_failure';
        throw Wavekiln.error(code, `WebGPU: ${error.message}`);
      }
      if (rejected) throw rejected.reason;
      return outcomes[0].value;
    },

    // `use` is lent the bytes. The buffer that they pass through is kept, unless it is large.
    read: async (gpu, buffer, offset, size, use) => {
      if (!(gpu.staging?.size >= size)) {
        gpu.staging?.destroy();
        const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
        gpu.staging = gpu.device.createBuffer({size, usage});
      }
      const staging = gpu.staging;
      gpu.staging = null;
      try {
        WavekilnGpu.encoder(gpu).copyBufferToBuffer(buffer, offset, staging, 0, size);
        WavekilnGpu.submit(gpu);
        await WavekilnGpu.checked(gpu, staging.mapAsync(GPUMapMode.READ, 0, size));
        use(staging.getMappedRange(0, size));
        staging.unmap();
        if (size <= 64 << 20) gpu.staging = staging;
      } finally {
        if (!gpu.staging) staging.destroy();
      }
    },

    compile: async (device, label, code, types) => {
      const visibility = GPUShaderStage.COMPUTE;
      const entries = types.map((type, binding) => ({binding, visibility, buffer: {type}}));
      device.pushErrorScope('validation');
      const bindings = device.createBindGroupLayout({entries});
      const layout = device.createPipelineLayout({bindGroupLayouts: [bindings]});
      const compute = {module: device.createShaderModule({label, code}), entryPoint: 'main'};
      const cause = device.popErrorScope().catch(() => null);
      try {
        const pipeline = await device.createComputePipelineAsync({label, layout, compute});
        return {pipeline, bindings};
      } catch (error) {
        const {message} = await cause ?? error;
        throw Wavekiln.error(
            'compile_failed', `${label}: the browser cannot compile the kernel: ${message}`);
      }
    },
  },

  wavekiln_gpu_new_id: () => ++WavekilnGpu.lastId,

  wavekiln_gpu_release: (id) => {
    const object = WavekilnGpu.objects[id];
    (object?.device ?? object)?.destroy?.();
    delete WavekilnGpu.objects[id];
  },

  wavekiln_gpu_find_adapter: () => Wavekiln.start(async () => {
    const adapter = await WavekilnGpu.findAdapter();
    const facts = WavekilnGpu.facts = WavekilnGpu.limitsOf(adapter);
    for (const name in adapter.info) facts[name] = adapter.info[name];
    for (const name of adapter.features) facts[name] = true;
    facts['isFallbackAdapter'] ??= adapter.isFallbackAdapter;
  }),

  wavekiln_gpu_number__sig: 'dp',
  wavekiln_gpu_number: (name) => Number(WavekilnGpu.facts[UTF8ToString(name)] ?? 0),

  wavekiln_gpu_text__sig: 'pp',
  wavekiln_gpu_text__deps: ['$stringToNewUTF8'],
  wavekiln_gpu_text: (name) => stringToNewUTF8(WavekilnGpu.facts[UTF8ToString(name)] ?? ''),

  // An adapter gives only one device, so it is asked for anew.
  wavekiln_gpu_open: (id) => Wavekiln.start(async () => {
    const adapter = await WavekilnGpu.findAdapter();
    const wanted = ['shader-f16', 'subgroups', 'timestamp-query'];
    const device = await adapter.requestDevice({
      requiredFeatures: wanted.filter((name) => adapter.features.has(name)),
      requiredLimits: WavekilnGpu.limitsOf(adapter),
    });
    const gpu = WavekilnGpu.objects[id] = {device, submitted: 0, pending: new Map()};
    device.lost.then((info) => gpu.loss = info.message || info.reason);
    for (const scope of WavekilnGpu.scopes) device.pushErrorScope(scope);
  }),

  wavekiln_gpu_is_lost: (device) => Boolean(WavekilnGpu.objects[device].loss),

  wavekiln_gpu_create_buffer: (device, id, size, uniform) => Wavekiln.start(async () => {
    const gpu = WavekilnGpu.objects[device];
    const {COPY_SRC, COPY_DST, UNIFORM, STORAGE} = GPUBufferUsage;
    const usage = COPY_SRC | COPY_DST | (uniform ? UNIFORM : STORAGE);
    WavekilnGpu.objects[id] = gpu.device.createBuffer({size, usage});
    await WavekilnGpu.checked(gpu);
  }),

  wavekiln_gpu_create_pipeline__sig: 'viipppp',
  wavekiln_gpu_create_pipeline: (
      device, id, name, wgsl, types, count) => Wavekiln.start(async () => {
    const gpu = WavekilnGpu.objects[device];
    const names = ['uniform', 'read-only-storage', 'storage'];
    const named = Array.from(HEAPU8.subarray(types, types + count), (type) => names[type]);
    const compiled = WavekilnGpu.compile(gpu.device, UTF8ToString(name), UTF8ToString(wgsl), named);
    WavekilnGpu.objects[id] = await WavekilnGpu.checked(gpu, compiled);
  }),

  wavekiln_gpu_clear: (device, buffer, offset, size) => {
    const {objects} = WavekilnGpu;
    WavekilnGpu.encoder(objects[device]).clearBuffer(objects[buffer], offset, size);
  },

  wavekiln_gpu_copy: (device, to, toOffset, from, fromOffset, size) => {
    const {objects} = WavekilnGpu;
    WavekilnGpu.encoder(objects[device])
        .copyBufferToBuffer(objects[from], fromOffset, objects[to], toOffset, size);
  },

  // `slices` has a buffer, an offset and a size for each binding.
  wavekiln_gpu_dispatch__sig: 'viippiii',
  wavekiln_gpu_dispatch: (device, kernel, slices, count, x, y, z) => {
    const {objects} = WavekilnGpu;
    const gpu = objects[device];
    const entries = [];
    for (let binding = 0, at = slices / 8; binding < count; ++binding, at += 3) {
      const resource = {
        buffer: objects[HEAPF64[at]],
        offset: HEAPF64[at + 1],
        size: HEAPF64[at + 2]
      };
      entries.push({binding, resource});
    }
    const {pipeline, bindings} = objects[kernel];
    gpu.pass ??= WavekilnGpu.encoder(gpu).beginComputePass();
    gpu.pass.setPipeline(pipeline);
    gpu.pass.setBindGroup(0, gpu.device.createBindGroup({layout: bindings, entries}));
    gpu.pass.dispatchWorkgroups(x, y, z);
  },

  // Only a pass can write a timestamp.
  wavekiln_gpu_write_timestamp: (device, id) => {
    const gpu = WavekilnGpu.objects[device];
    if (!gpu.device.features.has('timestamp-query')) return false;
    const querySet = gpu.device.createQuerySet({type: 'timestamp', count: 1});
    WavekilnGpu.objects[id] = querySet;
    const timestampWrites = {querySet, endOfPassWriteIndex: 0};
    WavekilnGpu.encoder(gpu).beginComputePass({timestampWrites}).end();
    return true;
  },

  wavekiln_gpu_seconds_between__sig: 'viiip',
  wavekiln_gpu_seconds_between: (device, earlier, later, seconds) => Wavekiln.start(async () => {
    const {objects} = WavekilnGpu;
    const gpu = objects[device];
    const alignment = 256;
    const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
    const both = gpu.stamps ??= gpu.device.createBuffer({size: alignment + 8, usage});
    WavekilnGpu.encoder(gpu).resolveQuerySet(objects[earlier], 0, 1, both, 0);
    WavekilnGpu.encoder(gpu).resolveQuerySet(objects[later], 0, 1, both, alignment);
    await WavekilnGpu.read(gpu, both, 0, both.size, (bytes) => {
      const nanoseconds = new BigInt64Array(bytes);
      HEAPF64[seconds / 8] = 1e-9 * Number(nanoseconds[alignment / 8] - nanoseconds[0]);
    });
  }),

  wavekiln_gpu_write__sig: 'viiddp',
  wavekiln_gpu_write: (device, buffer, offset, size, from) => {
    const {objects} = WavekilnGpu;
    objects[device].device.queue.writeBuffer(
        objects[buffer], offset, HEAPU8.subarray(from, from + size));
  },

  wavekiln_gpu_read__sig: 'viiddp',
  wavekiln_gpu_read: (device, buffer, offset, size, to) => Wavekiln.start(() => {
    const {objects} = WavekilnGpu;
    const use = (bytes) => HEAPU8.set(new Uint8Array(bytes), to);
    return WavekilnGpu.read(objects[device], objects[buffer], offset, size, use);
  }),

  wavekiln_gpu_submit: (device) => {
    const gpu = WavekilnGpu.objects[device];
    WavekilnGpu.submit(gpu);
    const serial = ++gpu.submitted;
    const done = gpu.device.queue.onSubmittedWorkDone();
    gpu.pending.set(serial, done);
    const forget = () => gpu.pending.delete(serial);
    done.then(forget, forget);
    return serial;
  },

  wavekiln_gpu_is_pending: (device, serial) => WavekilnGpu.objects[device].pending.has(serial),

  wavekiln_gpu_wait: (device, serial) => Wavekiln.start(() => {
    const gpu = WavekilnGpu.objects[device];
    return WavekilnGpu.checked(gpu, gpu.pending.get(serial));
  }),

  // A message is the quickest way to a new task: timers are held back by milliseconds.
  wavekiln_gpu_yield: () => Wavekiln.start(() => new Promise((wake) => {
                                             const {port1, port2} = new MessageChannel();
                                             port1.onmessage = () => wake(port1.close());
                                             port2.postMessage(null);
                                           })),
};

autoAddDeps(WavekilnWebGpu, '$WavekilnGpu');
addToLibrary(WavekilnWebGpu);
