#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_spirv_intrinsics : require
// Scalars of 8, 16 and 64 bits, and one buffer that is seen as all of them.
#include "check.glsl"

layout(binding = 2) buffer Words { uint words[]; };
layout(binding = 2) buffer Bytes { uint8_t bytes[]; };
layout(binding = 2) buffer Halves { f16vec2 halves[]; };
layout(binding = 2) buffer Longs { uint64_t longs[]; };
layout(binding = 2) buffer Doubles { double doubles[]; };

void arithmetic() {
  CHECK(uint8_t(U(200)) + uint8_t(100) == uint8_t(44) && int8_t(I(200)) >> 2 == int8_t(-14));
  CHECK(int(int16_t(I(0x18000))) == -32768 && uint(uint16_t(I(-1))) == 65535);
  CHECK(int64_t(I(-3)) * 0x100000000l / 2l == -0x180000000l && uint64_t(U(1)) << 40 > 0xFFFFFFFFul);
  CHECK(pack32(u8vec4(U(uvec4(1, 2, 3, 4)))) == 0x04030201);
  CHECK(unpack16(U(0x12345678)) == u16vec2(0x5678, 0x1234));
  CHECK(unpackUint2x32(packUint2x32(U(uvec2(5, 6))) + 0x100000000ul) == uvec2(5, 7));
  float16_t h = float16_t(F(2049.0));
  CHECK(h == 2048.0hf && h * 0.5hf + 1.0hf == 1025.0hf && abs(exp2(h / 1024.0hf) - 4.0hf) < 0.01hf);
  double d = double(F(1.0)) + 1e-12lf;
  CHECK(d > 1.0lf && abs(sqrt(d * d) - d) < 1e-15lf && floor(d * 1e15lf) > 1e15lf);
  CHECK(unpackDouble2x32(double(F(1.5))) == uvec2(0, 0x3FF80000));
  CHECK(packDouble2x32(U(uvec2(0, 0xC0000000u))) == -2.0lf);
  int exponent;
  CHECK(frexp(double(F(48.0)), exponent) == 0.75lf && exponent == 6);
}

// GLSL's own ldexp has exponents of at most 32 bits.
spirv_instruction(set = "GLSL.std.450", id = 53) float scaled(float x, int64_t exponent);
spirv_instruction(set = "GLSL.std.450", id = 53) dvec2 scaled(dvec2 x, i64vec2 exponent);

void wide_exponents() {
  int64_t far = int64_t(I(-1)) << 40;
  CHECK(scaled(F(3.0), int64_t(I(-2))) == 0.75 && scaled(F(3.0), far) == 0);
  CHECK(scaled(dvec2(F(5.0)), i64vec2(far + 1l, I(3))) == dvec2(0, 40));
}

void views() {
  uint at = gl_WorkGroupID.x * 16;
  words[at] = 0x3C004000;
  CHECK(bytes[4 * at + 1] == uint8_t(0x40) && halves[at] == f16vec2(2, 1));
  bytes[4 * at + 3] = uint8_t(0xBC);
  CHECK(words[at] == 0xBC004000u);
  doubles[at / 2 + 1] = 1.5lf;
  CHECK(words[at + 3] == 0x3FF80000 && longs[at / 2 + 1] == 0x3FF8000000000000ul);
  words[at + 4] = 0xFFFFFFFFu;
  atomicAdd(longs[at / 2 + 2], 1ul);
  CHECK(words[at + 5] == 1);
  CHECK(bytes.length() == 4096 && halves.length() == 1024 && doubles.length() == 512);
}

void narrow_switch() {
  int taken = 0;
  switch (int(int8_t(I(255)))) {
    case -1: taken = 1; break;
    case 255: taken = 2; break;
  }
  CHECK(taken == 1);
}

void run() {
  arithmetic();
  wide_exponents();
  views();
  narrow_switch();
}
