package memory

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func preferHugePages(slab []byte) {
	_ = unix.Madvise(slab, unix.MADV_HUGEPAGE) // Only advice.
}

// mapped returns how much the process has that counts against a limit.
func mapped(resource int) int64 {
	var all, data, other int64
	pages, _ := os.ReadFile("/proc/self/statm") // Without it nothing is known to be mapped.
	_, _ = fmt.Sscan(string(pages), &all, &other, &other, &other, &other, &data)
	if resource == unix.RLIMIT_DATA {
		return data * int64(os.Getpagesize())
	}
	return all * int64(os.Getpagesize())
}

// runtimeReserve is for the heap and for new threads. Go takes addresses 64 MiB at a time.
func runtimeReserve(resource int) int64 {
	if resource == unix.RLIMIT_DATA {
		return 32 << 20
	}
	return 64 << 20
}

// Physical returns the lesser of the machine's memory and this process's cgroup limit.
func Physical() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // Fails only for a bad pointer.
	machine := int64(info.Totalram) * int64(info.Unit)
	groups, _ := os.ReadFile("/proc/self/cgroup") // Without it there is no limit to find.
	return cgroupLimit("/sys/fs/cgroup", string(groups), machine)
}

// cgroupLimit lowers limit to that of each listed group and its ancestors.
func cgroupLimit(root, groups string, limit int64) int64 {
	for line := range strings.Lines(groups) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		mount, file := root, "memory.max"
		if slices.Contains(strings.Split(fields[1], ","), "memory") {
			mount, file = path.Join(root, "memory"), "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := os.ReadFile(path.Join(mount, group, file))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
