package main

import (
	"fmt"
	"runtime"
	"strings"
)

func main() {
	version := strings.TrimPrefix(runtime.Version(), "go")
	fmt.Println("OBS", version, "runtime.GOMAXPROCS", runtime.GOMAXPROCS(0))
	fmt.Println("OBS", version, "runtime.NumCPU", runtime.NumCPU())
}
