// A UDP service with a goroutine for each request. A request is four uint32: its number, kind, work and fan.
// Kind 0 computes for `work` microseconds in `fan` goroutines, or in GOMAXPROCS of them if that is 0. Kind 1 allocates
// `work` KiB. Usage: service PORT STEPS_PER_US TREE_DEPTH, where the tree is a heap for the collector to walk.
package main

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

type node struct {
	left, right *node
	pad         [4]uint64
}

var (
	live     *node
	sink     atomic.Uint64
	kept     atomic.Pointer[[]byte]
	inFlight atomic.Int32
)

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{left: tree(depth - 1), right: tree(depth - 1)}
}

func compute(steps int) {
	x := uint64(steps)
	for i := 0; i < steps; i++ {
		x = x*x + 12345
	}
	sink.Store(x)
}

func serve(kind, work, fan, stepsPerUs int) {
	if fan == 0 {
		fan = runtime.GOMAXPROCS(0)
	}
	switch {
	case kind == 1:
		for i := 0; i < work/4; i++ {
			b := make([]byte, 4096)
			kept.Store(&b)
		}
		compute(300 * stepsPerUs)
	case fan == 1:
		compute(work * stepsPerUs)
	default:
		var all sync.WaitGroup
		for i := 0; i < fan; i++ {
			all.Add(1)
			go func() { compute(work * stepsPerUs / fan); all.Done() }()
		}
		all.Wait()
	}
}

func main() {
	arg := func(i int) int { n, _ := strconv.Atoi(os.Args[i]); return n }
	steps := arg(2)
	live = tree(arg(3))
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: arg(1)})
	if err != nil {
		panic(err)
	}
	fmt.Println("ready")
	for {
		p := make([]byte, 16)
		_, from, err := socket.ReadFromUDP(p)
		if err != nil {
			panic(err)
		}
		field := func(i int) int { return int(binary.LittleEndian.Uint32(p[4*i:])) }
		if inFlight.Load() >= 200 {
			binary.LittleEndian.PutUint32(p[4:], 1<<32-1)
			socket.WriteToUDP(p, from)
			continue
		}
		inFlight.Add(1)
		go func() {
			serve(field(1), field(2), field(3), steps)
			socket.WriteToUDP(p, from)
			inFlight.Add(-1)
		}()
	}
}
