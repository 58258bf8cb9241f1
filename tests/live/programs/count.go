package main

import (
	"fmt"
	"runtime"
	"strings"
	"time"
)

func main() {
	fmt.Println("go", strings.TrimPrefix(runtime.Version(), "go"), runtime.GOMAXPROCS(0))
	time.Sleep(time.Hour)
}
