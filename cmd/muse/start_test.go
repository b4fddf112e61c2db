package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Every start pays for what the linked packages do before main, whether or not it uses them.
func TestPackagesDoLittleBeforeMain(t *testing.T) {
	const allowed = 10_000 // allocations; about 6,500 are made
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, "-test.run=^$")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	total := 0
	for line := range strings.Lines(string(trace)) {
		var allocations int
		if _, err := fmt.Sscanf(line[strings.LastIndexByte(line, ',')+1:], "%d allocs", &allocations); err == nil {
			total += allocations
		}
	}
	if err != nil || total == 0 || total > allowed {
		t.Errorf("%d allocations, of %d allowed (%v):\n%s", total, allowed, err, trace)
	}
}
