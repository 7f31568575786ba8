// Copies every sample of a target. The including file defines IMAGE, SAMPLES and BITS.
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 32) in;
layout(binding = 0) writeonly buffer Texels { uvec4 texels[]; };
layout(binding = 1) uniform IMAGE image;
void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID);
  if (at.x >= 137) return;
  for (int i = 0; i < SAMPLES; ++i)
    texels[((at.z * 75 + at.y) * 137 + at.x) * SAMPLES + i] = BITS(texelFetch(image, at, i));
}
