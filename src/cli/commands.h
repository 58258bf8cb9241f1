#pragma once
#include "cli/calls.h"
