// An argument is a count that it sets for itself.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

func main() {
	for _, argument := range os.Args[1:] {
		count, _ := strconv.Atoi(argument)
		runtime.GOMAXPROCS(count)
	}
	fmt.Println("go", strings.TrimPrefix(runtime.Version(), "go"), runtime.GOMAXPROCS(0))
	time.Sleep(time.Hour)
}
