// All of Wavekiln in C++, but for collectives.h, which is a library of its own.
#pragma once

#include <wavekiln/debug.h>
#include <wavekiln/device.h>
#include <wavekiln/dispatcher.h>
#include <wavekiln/error.h>
#include <wavekiln/generate.h>
#include <wavekiln/image.h>
#include <wavekiln/interop.h>
#include <wavekiln/mat.h>
#include <wavekiln/ops.h>
#include <wavekiln/queue.h>
#include <wavekiln/shader.h>
#include <wavekiln/spirv.h>
#include <wavekiln/struct.h>
#include <wavekiln/tune.h>
