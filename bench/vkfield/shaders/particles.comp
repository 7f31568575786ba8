#version 450
layout(local_size_x = 128) in;
struct Particle {
  vec3 position;
  float life;
  vec3 velocity;
  float drag;
  vec4 color;
};
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Constants { uint count; float seconds; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  Particle p = particles[i];
  if (p.life <= 0.0) return;
  p.velocity += (vec3(0.0, -9.8, 0.0) - p.drag * length(p.velocity) * p.velocity) * seconds;
  if (p.position.y < 0.0) p.velocity.y = abs(p.velocity.y) * 0.5;
  p.position += p.velocity * seconds;
  p.life -= seconds;
  p.color.a = smoothstep(0.0, 1.0, p.life);
  particles[i] = p;
}
