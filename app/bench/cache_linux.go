package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// readAtRandom turns off read-ahead, which caches a file in large pieces that a store's own reads and writes never make.
func readAtRandom(file *os.File) { check(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_RANDOM)) }
