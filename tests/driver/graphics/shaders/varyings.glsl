// The including file defines WAY as in or out.
struct Pair { vec2 first; float rest[2]; };
layout(location = 0, component = 0) WAY float lone;
layout(location = 0, component = 1) WAY vec3 beside;
layout(location = 1) flat WAY dvec3 doubles;
layout(location = 2, component = 2) flat WAY double last_double;
layout(location = 3) WAY mat3x2 matrix;
layout(location = 6, component = 2) WAY vec2 array[3];
layout(location = 9) WAY Pair pair;
layout(location = 12) WAY Block {
  flat ivec2 integers;
  layout(location = 20) noperspective float linear;
  layout(location = 29, component = 3) flat uint highest;
} block;
