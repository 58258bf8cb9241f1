#include "cli/run.h"

int main(int argc, char** argv) { return cpulens::Main(argc, argv); }
