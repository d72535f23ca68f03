// Package manifest reads the files that users apply, and refuses what the API server would, with the file and the line.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Stdin is the path that stands for standard input.
	Stdin = "-"
	// maxFileBytes is far above any fleet's manifests.
	maxFileBytes = 64 << 20
)

// Reader reads manifests.
type Reader struct {
	Stdin io.Reader
	// Recursive includes the directories inside a directory.
	Recursive bool
	// Namespace is for objects that name none.
	Namespace string
	// Variable gives the value of a ${VARIABLE}. If it is nil, those are text like any other.
	Variable func(name string) (string, bool)
}

// Read returns the objects of files and directories, in order.
func (r Reader) Read(paths ...string) ([]Object, error) {
	var objects []Object
	places := map[string]string{}
	for _, path := range paths {
		files, err := r.filesOf(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			read, err := r.readFile(file)
			if err != nil {
				return nil, err
			}
			objects = append(objects, read...)
		}
	}
	for _, object := range objects {
		key := object.Plain.GroupVersionKind().Group + "/" + object.String()
		if first, twice := places[key]; twice {
			return nil, object.Errorf("it is declared at %s too", first)
		}
		places[key] = object.Place
	}
	return objects, nil
}

// Describe words paths for a message.
func Describe(paths ...string) string {
	paths = slices.Clone(paths)
	if i := slices.Index(paths, Stdin); i >= 0 {
		paths[i] = "standard input"
	}
	return strings.Join(paths, ", ")
}

func (r Reader) filesOf(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Reading the file says what is wrong.
	}
	// The slash lets the walk start at a link.
	root := path + string(filepath.Separator)
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == root:
			return err
		case entry.IsDir() && (!r.Recursive || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, entry.Name()):
			return fmt.Errorf("%s: this directory is a kustomization, so pipe in what kubectl kustomize prints for it, with -f -", file)
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file)):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: it has no .yaml, .yml or .json file. Add --recursive to read the directories in it", path)
	}
	return files, err
}

func (r Reader) readFile(path string) ([]Object, error) {
	source := r.Stdin
	if path == Stdin {
		path = Describe(path)
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(source, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: it is larger than %d MiB", path, maxFileBytes>>20)
	}
	nodes, err := parse(text)
	if err != nil {
		return nil, syntaxError(path, err, func() int { return firstLineThatFails(text, err) })
	}
	objects := make([]Object, len(nodes))
	for i, node := range nodes {
		if objects[i], err = r.decode(path, node); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
