package pipes

const (
	ioctlBytesInPipe = 0x4004667f // FIONREAD
	maxrssUnit       = 1
)

func resizePipe(int, int) {}

// Without /proc, a command's processes are known only by their groups.
func killMarked(string)   {}
func anyBusy(string) bool { return false }
