// Describes and launches blend.comp.
#include <stdio.h>

#include "check.h"

static const WkShaderBinding* find_binding(const WkShaderInterface* in, uint32_t binding) {
  size_t i = 0;
  while (i < in->binding_count && in->bindings[i]->binding != binding) ++i;
  CHECK(i < in->binding_count);
  return in->bindings[i];
}

static void a_shader_describes_itself(void) {
  WkShader* shader;
  WkShaderArguments* arguments;
  WkShaderInterface *plain, *wide;
  OK(wk_shader_from_file(shader_path, "main", &shader));
  OK(wk_shader_arguments_create(&arguments));
  OK(wk_shader_arguments_specialize(arguments, 3, WK_DTYPE_U32, &(uint32_t){32}));
  OK(wk_shader_describe(shader, NULL, &plain));
  OK(wk_shader_describe(shader, arguments, &wide));
  wk_shader_release(shader);
  wk_shader_arguments_release(arguments);

  CHECK(same_text(plain->entry_point, "main") && plain->binding_count == 3);
  CHECK(plain->group_size[0] == 4 && wide->group_size[0] == 32 && wide->group_size[1] == 1);
  const WkShaderBinding* parts = find_binding(plain, 2);
  CHECK(same_text(parts->name, "parts.values") && parts->set == 1 && parts->count == 2);
  CHECK(parts->kind == WK_SHADER_BINDING_KIND_STORAGE_BUFFER && parts->dtype == WK_DTYPE_F32);
  CHECK(parts->fixed_bytes == 0 && parts->element_bytes == 4);
  CHECK(parts->read_only && !find_binding(plain, 1)->read_only);
  const WkShaderBinding* settings = find_binding(plain, 0);
  CHECK(settings->kind == WK_SHADER_BINDING_KIND_UNIFORM_BUFFER && settings->fixed_bytes == 4);

  CHECK(plain->push_bytes == 8 && plain->push_constant_count == 2);
  const WkShaderPushConstant* count = plain->push_constants[0];
  CHECK(same_text(count->name, "count") && count->dtype == WK_DTYPE_U32);
  CHECK(count->offset == 0 && count->bytes == 4 && plain->push_constants[1]->offset == 4);

  CHECK(plain->constant_count == 2);
  const WkShaderConstant* bonus = plain->constants[plain->constants[0]->id == 7 ? 0 : 1];
  CHECK(same_text(bonus->name, "bonus") && bonus->id == 7);
  CHECK(bonus->dtype == WK_DTYPE_I32 && bonus->default_bits == 100);
  wk_shader_interface_release(plain);
  wk_shader_interface_release(wide);
}

static WkShader* read_shader(void) {
  char bytes[8192];
  FILE* file = fopen(shader_path, "rb");
  CHECK(file != NULL);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  WkShader* shader;
  FAILS(wk_shader_create(bytes, 8, NULL, NULL, &shader), WK_ERROR_INVALID_KERNEL, "shader");
  REFUSED(wk_shader_create(bytes, size, NULL, "other", &shader), "other");
  REFUSED(wk_shader_from_file(shader_path, "other", &shader), "other");
  REFUSED(wk_shader_from_file("missing.spv", NULL, &shader), "missing.spv");
  OK(wk_shader_create(bytes, size, "blend", NULL, &shader));
  return shader;
}

static void a_shader_runs(void) {
  WkShader* shader = read_shader();
  WkShaderArguments* arguments;
  WkTensor* first = counting(SHAPE(12));
  WkTensor *second, *total;
  WkBuffer* settings;
  WkQueue* queue;
  const struct {
    uint32_t count;
    float weight;
  } constants = {11, 10};
  OK(wk_scale(first, -1, NULL, &second));
  OK(wk_tensor_zeros(device, WK_DTYPE_F32, SHAPE(12), &total));
  OK(wk_buffer_from_host(device, &(float){0.5f}, 4, &settings));
  OK(wk_queue_create(device, &queue));

  REFUSED(wk_shader_launch(shader, device, 1, 1, 1, NULL, NULL), "blend: it reads 8 bytes");
  OK(wk_shader_arguments_create(&arguments));
  OK(wk_shader_arguments_push(arguments, &constants, sizeof constants));
  OK(wk_shader_arguments_bind_tensor(arguments, 1, 2, 0, first));
  OK(wk_shader_arguments_bind_tensor(arguments, 1, 2, 1, second));
  OK(wk_shader_arguments_bind_tensor(arguments, 0, 1, 0, total));
  REFUSED(wk_shader_launch(shader, device, 1, 1, 1, arguments, NULL), "needs a buffer");
  OK(wk_shader_arguments_bind_buffer(arguments, 0, 0, 0, settings));
  wk_tensor_release(first);
  wk_tensor_release(second);
  wk_buffer_release(settings);

  OK(wk_shader_launch(shader, device, 1, 2, 1, arguments, NULL));
  HOLDS(total, 100.5f, 109.5f, 118.5f, 127.5f, 136.5f, 145.5f, 154.5f, 163.5f, 0, 0, 0, 0);
  OK(wk_shader_arguments_specialize(arguments, 7, WK_DTYPE_I64, &(int64_t){-1}));
  OK(wk_shader_launch(shader, device, 1, 1, 2, arguments, queue));
  OK(wk_shader_arguments_specialize(arguments, 7, WK_DTYPE_F32, &(float){1.5f}));
  REFUSED(wk_shader_launch(shader, device, 1, 1, 1, arguments, NULL), "not a float");
  wk_shader_arguments_release(arguments);
  wk_shader_release(shader);
  wk_queue_release(queue);
  HOLDS(total, -0.5f, 8.5f, 17.5f, 26.5f, 136.5f, 145.5f, 154.5f, 163.5f, 71.5f, 80.5f, 89.5f, 0);
  wk_tensor_release(total);
}

void test_shaders(void) {
  a_shader_describes_itself();
  a_shader_runs();
}
