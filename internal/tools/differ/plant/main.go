// Plant shows that the differential tester finds bugs. It builds the tester with one wrong line at a time, through
// an overlay that leaves the source as it is, and prints how many pairs each takes to find. Run it in the module's root.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	pairs = flag.String("pairs", "5000", "give up on a bug after so many pairs")
	only  = flag.String("only", "", "plant only the bugs whose stage or name matches this expression")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	chosen, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	missed := 0
	for _, b := range bugs {
		if !chosen.MatchString(b.stage + ": " + b.name) {
			continue
		}
		finding, err := b.hunt()
		if err != nil {
			finding, missed = "MISSED: "+err.Error(), missed+1
		}
		fmt.Printf("| %s | %s | %s |\n", b.stage, b.name, finding)
	}
	if missed > 0 {
		log.Fatalf("%d missed", missed)
	}
}

var faultLine = regexp.MustCompile(`seed (\d+), \S+ s: fault at ([^:]*)`)

// hunt returns the first seed that shows the bug, and the step that does.
func (b bug) hunt() (string, error) {
	folder, err := os.MkdirTemp("", "cgramap-plant-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	overlay, err := b.overlay(folder)
	if err != nil {
		return "", err
	}
	seed, step, err := firstFault(folder, overlay, "1", *pairs)
	if err != nil || seed == "" {
		return "", cmp.Or(err, errors.New("no pair showed it"))
	}
	if anyway, _, err := firstFault(folder, "", seed, "1"); err != nil || anyway != "" {
		return "", cmp.Or(err, fmt.Errorf("seed %s is a fault without it", seed))
	}
	return seed + " | " + step, nil
}

// firstFault runs the tester, with an overlay unless that is empty. The seed is empty if there is no fault.
func firstFault(folder, overlay, from, count string) (seed, step string, err error) {
	output, err := exec.Command("go", "run", "-overlay="+overlay, "./internal/tools/differ/fuzz",
		"-seed", from, "-pairs", count, "-once", "-shrink", "0", "-limit", "1s", "-o", folder).CombinedOutput()
	if match := faultLine.FindStringSubmatch(string(output)); match != nil {
		return match[1], match[2], nil
	} else if err != nil {
		err = fmt.Errorf("%w\n%s", err, output)
	}
	return "", "", err
}

// planted returns the text of the bug's file, with the bug in it.
func (b bug) planted() (string, error) {
	source, err := os.ReadFile(b.file)
	if err != nil {
		return "", err
	}
	if count := strings.Count(string(source), b.right); count != 1 {
		return "", fmt.Errorf("%s has %q %d times; bring bugs.go up to date", b.file, b.right, count)
	}
	return strings.Replace(string(source), b.right, b.wrong, 1), nil
}

func (b bug) overlay(folder string) (path string, err error) {
	text, err := b.planted()
	if err != nil {
		return "", err
	}
	planted, path := filepath.Join(folder, "planted.go"), filepath.Join(folder, "overlay.json")
	description, err := json.Marshal(map[string]map[string]string{"Replace": {b.file: planted}})
	return path, errors.Join(err,
		os.WriteFile(planted, []byte(text), 0o600), os.WriteFile(path, description, 0o600))
}
