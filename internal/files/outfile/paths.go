// This file finds out what a path stands for.

package outfile

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Same says whether writing one path would replace the other's file, which need not exist yet.
// It sees through links and spellings. Writing a device or pipe destroys nothing, so those never count.
func Same(a, b string) bool {
	if first, err := os.Stat(a); err == nil {
		second, err := os.Stat(b)
		return err == nil && first.Mode().IsRegular() && os.SameFile(first, second)
	}
	folderA, nameA := filepath.Split(followLinks(a))
	folderB, nameB := filepath.Split(followLinks(b))
	first, errA := os.Stat(folderA + ".")
	second, errB := os.Stat(folderB + ".")
	return nameA == nameB && errA == nil && errB == nil && os.SameFile(first, second)
}

// links yields a path, and then each link's target. It cleans none, since a .. may follow a linked folder.
func links(path string) iter.Seq[string] {
	const mostLinks = 40
	return func(yield func(string) bool) {
		for i := 0; i < mostLinks && yield(path); i++ {
			target, err := os.Readlink(path)
			if err != nil {
				return
			}
			if folder, _ := filepath.Split(path); !filepath.IsAbs(target) {
				target = folder + target
			}
			path = target
		}
	}
}

// followLinks differs from filepath.EvalSymlinks in that the last target need not exist.
func followLinks(path string) (last string) {
	for last = range links(path) {
		continue
	}
	return last
}

// isStream is true of a device, a pipe, and a name such as /dev/stdout for a file that a shell has opened.
func isStream(path string) bool {
	for step := range links(path) {
		if strings.HasPrefix(step, "/dev/fd/") || strings.HasPrefix(step, "/proc/self/fd/") {
			return true
		}
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}
