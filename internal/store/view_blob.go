package store

import "io"

// CopyBlob is Store.CopyBlob, for a blob that one of the view's outputs names.
func (v *View) CopyBlob(w io.Writer, hash string) error { return v.store.CopyBlob(v.ctx, w, hash) }
