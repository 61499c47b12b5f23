package commit

// mountOf returns a number that is the same for all files of one mount.
func mountOf(path string) uint64 {
	id, _ := idOf(path)
	return id.device
}

func isOverlay(string) bool { return false }
