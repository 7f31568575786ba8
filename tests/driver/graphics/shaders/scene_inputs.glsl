// What the fragment shaders of scenes share. Each target has the channels in another order.
layout(push_constant) uniform Constants { uint interpolation; uint integer_mask; };
layout(location = 0) in vec4 perspective;
layout(location = 1) noperspective in vec4 linear;
layout(location = 2) flat in vec4 level;

vec4 color_for(int target) {
  vec4 c = interpolation == 0 ? perspective : interpolation == 1 ? linear : level;
  return vec4(c[target % 4], c[(target + 1) % 4], c[(target + 2) % 4], c[(target + 3) % 4]);
}
