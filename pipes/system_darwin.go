package pipes

import "syscall"

const ioctlBytesInPipe = 0x4004667f // FIONREAD

func (g *group) samplePeak()                {}
func finalPeak(usage *syscall.Rusage) int64 { return usage.Maxrss }

func resizePipe(int, int) {}

var newEnd = newPlainEnd

// Without /proc, a command's processes are known only by their groups.
func killMarked(string)   {}
func anyBusy(string) bool { return false }
