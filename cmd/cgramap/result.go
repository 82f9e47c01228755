// This file is for the commands whose one result goes to standard output, unless a flag names a file.

package main

// resultFile returns the file that such a flag names, or "" for standard output.
func resultFile(flag string) string {
	if flag == standardOutput {
		return ""
	}
	return flag
}

// deliver writes text to the file, if there is one, and else prints it. --json prints value in either case.
func (o *output) deliver(file, text string, value any) error {
	if file != "" {
		if err := o.writeFile(file, []byte(text)); err != nil || !o.json {
			return err
		}
	}
	return o.print(text, value)
}
