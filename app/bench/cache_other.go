//go:build !linux

package main

import "os"

func readAtRandom(*os.File) {}
