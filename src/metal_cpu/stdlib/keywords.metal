// Metal's keywords in OpenCL's terms. This comes last, since the library itself uses these words.
#undef EACH
#undef VECTOR

#define device __global
#define threadgroup __local
#define thread __private
// OpenCL's own __constant would not let a struct be copied.
#define constant const __global
#if __METAL_VERSION__ >= 320
#define coherent(scope)
#endif

// Ordinary names in Metal.
#define global global_in_metal
#define local local_in_metal
#define generic generic_in_metal
#define pipe pipe_in_metal
#define read_only read_only_in_metal
#define write_only write_only_in_metal
#define read_write read_write_in_metal
#define vec_step vec_step_in_metal
