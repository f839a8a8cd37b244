package guest

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/wattflow/wattflow/internal/base/param"
)

// PackFiles writes a job's first context as a tar archive. Inputs carry no
// mode, so every file is executable.
func PackFiles(w io.Writer, files []param.File) error {
	archive := tar.NewWriter(w)
	for _, file := range files {
		data, err := file.Bytes()
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: file.Label, Mode: 0o755, Size: int64(len(data))})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// pack writes the files, folders and symbolic links in a folder as a tar archive.
func pack(w io.Writer, folder string) error {
	archive, tree := tar.NewWriter(w), os.DirFS(folder)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		return packEntry(archive, tree, name, entry)
	})
	return errors.Join(err, archive.Close())
}

func packEntry(archive *tar.Writer, tree fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	var target string
	if err == nil && entry.Type() == fs.ModeSymlink {
		target, err = fs.ReadLink(tree, name)
	}
	if err != nil {
		return err
	}
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name = name
	if err := archive.WriteHeader(header); err != nil || !entry.Type().IsRegular() {
		return err
	}
	file, err := tree.Open(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return errors.Join(err, file.Close())
}

// unpack restores an archive to an empty folder, and writes nothing outside it.
func unpack(r io.Reader, folder string) (err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = unpackEntry(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o755); err != nil {
		return err
	}
	mode := header.FileInfo().Mode().Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(header.Name, mode|0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(header.Name, header.ModTime, header.ModTime))
}
