#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Told { uint words[]; };
layout(binding = 1) uniform usamplerBuffer texels[];
void main() {
  uint i = gl_LocalInvocationIndex;
  words[i] = texelFetch(texels[nonuniformEXT(words[i])], 1).x;
}
