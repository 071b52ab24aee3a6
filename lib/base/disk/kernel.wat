;; The loops that touch every byte of a large scan. `deno task kernel` rebuilds
;; kernel_bytes.ts from this file; kernel.ts lays out the memory and explains the results.
;;
;; Lines end in a line feed, and all input is followed by at least 512 bytes that may be read.
;; A function that finds something it does not expect returns 0, which is no valid address.
(module
  (memory (export "memory") 1)

  ;; Where the next byte of output goes.
  (global $out (mut i32) (i32.const 0))
  ;; Whether the line is wanted: its shape has no filter key, or one has been seen.
  (global $keep (mut i32) (i32.const 0))
  ;; The cell of the key that $lookup found last: see $locate.
  (global $cell (mut i32) (i32.const 0))

  (func $put (param $byte i32)
    (i32.store8 (global.get $out) (local.get $byte))
    (global.set $out (i32.add (global.get $out) (i32.const 1))))

  ;; Most runs are short, and for those this beats memory.copy. It may write 15 bytes too many.
  (func $copy (param $from i32) (param $to i32)
    (local $target i32)
    (local.set $target (global.get $out))
    (global.set $out (i32.add (local.get $target) (i32.sub (local.get $to) (local.get $from))))
    (loop $next
      (v128.store (local.get $target) (v128.load (local.get $from)))
      (local.set $target (i32.add (local.get $target) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (br_if $next (i32.lt_u (local.get $from) (local.get $to)))))

  ;; Ends an object or list, in place of the comma after its last item.
  (func $close (param $bracket i32)
    (if (i32.eq (i32.load8_u (i32.sub (global.get $out) (i32.const 1))) (i32.const 0x2c))
      (then (global.set $out (i32.sub (global.get $out) (i32.const 1)))))
    (call $put (local.get $bracket)))

  (func $isDigit (param $byte i32) (result i32)
    (i32.lt_u (i32.sub (local.get $byte) (i32.const 0x30)) (i32.const 10)))

  ;; The value of four hexadecimal digits, or -1.
  (func $hex (param $at i32) (result i32)
    (local $end i32) (local $digit i32) (local $value i32)
    (local.set $end (i32.add (local.get $at) (i32.const 4)))
    (loop $next
      (local.set $digit (i32.sub (i32.load8_u (local.get $at)) (i32.const 0x30)))
      (if (i32.ge_u (local.get $digit) (i32.const 10)) (then
        (local.set $digit
          (i32.sub (i32.or (i32.load8_u (local.get $at)) (i32.const 0x20)) (i32.const 0x61)))
        (if (i32.ge_u (local.get $digit) (i32.const 6)) (then (return (i32.const -1))))
        (local.set $digit (i32.add (local.get $digit) (i32.const 10)))))
      (local.set $value (i32.or (i32.shl (local.get $value) (i32.const 4)) (local.get $digit)))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $at) (local.get $end))))
    (local.get $value))

  ;; Bytes 0 to 255 of memory: 1 where that character may follow a backslash on its own.
  (data (i32.const 0x22) "\01") (data (i32.const 0x2f) "\01") (data (i32.const 0x5c) "\01")
  (data (i32.const 0x62) "\01") (data (i32.const 0x66) "\01") (data (i32.const 0x6e) "\01")
  (data (i32.const 0x72) "\01") (data (i32.const 0x74) "\01")

  ;; From an opening quote to just past the closing one, 16 bytes at a time.
  (func $string (param $at i32) (result i32)
    (local $here v128) (local $next v128) (local $stops i32) (local $byte i32)
    (loop $window
      (local.set $next (v128.load offset=2 (local.get $at)))
      (local.set $here (v128.load offset=1 (local.get $at)))
      ;; The commonest escapes, \", \n and \t, are passed without a stop. What stops is a control
      ;; character, a quote that follows no backslash, and any other backslash.
      (local.set $stops (i8x16.bitmask (v128.or
        (i8x16.le_u (local.get $here) (i8x16.splat (i32.const 0x1f)))
        (v128.or
          (v128.andnot (i8x16.eq (local.get $here) (i8x16.splat (i32.const 0x22)))
            (i8x16.eq (v128.load (local.get $at)) (i8x16.splat (i32.const 0x5c))))
          (v128.andnot (i8x16.eq (local.get $here) (i8x16.splat (i32.const 0x5c)))
            (v128.or (i8x16.eq (local.get $next) (i8x16.splat (i32.const 0x22)))
              (v128.or (i8x16.eq (local.get $next) (i8x16.splat (i32.const 0x6e)))
                (i8x16.eq (local.get $next) (i8x16.splat (i32.const 0x74))))))))))
      (if (i32.eqz (local.get $stops)) (then
        (local.set $at (i32.add (local.get $at) (i32.const 16)))
        (br $window)))
      ;; Move to the byte after the stop.
      (local.set $at (i32.add (local.get $at) (i32.ctz (local.get $stops))))
      (local.set $byte (i32.load8_u offset=1 (local.get $at)))
      (local.set $at (i32.add (local.get $at) (i32.const 2)))
      (if (i32.eq (local.get $byte) (i32.const 0x22)) (then (return (local.get $at))))
      (if (i32.ne (local.get $byte) (i32.const 0x5c)) (then (return (i32.const 0))))
      ;; A quote after an escaped backslash does end the string.
      (if (i32.eq (i32.load16_u (local.get $at)) (i32.const 0x225c))
        (then (return (i32.add (local.get $at) (i32.const 2)))))
      (local.set $byte (i32.load8_u (local.get $at)))
      (br_if $window (i32.load8_u (local.get $byte)))
      (br_if $window (i32.and
        (i32.eq (local.get $byte) (i32.const 0x75))
        (i32.ge_s (call $hex (i32.add (local.get $at) (i32.const 1))) (i32.const 0)))))
    (i32.const 0))

  ;; Past one or more digits.
  (func $digits (param $at i32) (result i32)
    (if (i32.eqz (call $isDigit (i32.load8_u (local.get $at)))) (then (return (i32.const 0))))
    (loop $next
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $next (call $isDigit (i32.load8_u (local.get $at)))))
    (local.get $at))

  ;; Past true, false, null or a number. A number with an exponent is left to the full parser.
  (func $scalar (param $at i32) (result i32)
    (local $word i32)
    (local.set $word (i32.load (local.get $at)))
    (if (i32.or (i32.eq (local.get $word) (i32.const 0x65757274)) ;; true
          (i32.eq (local.get $word) (i32.const 0x6c6c756e))) ;; null
      (then (return (i32.add (local.get $at) (i32.const 4)))))
    (if (i32.and (i32.eq (local.get $word) (i32.const 0x736c6166)) ;; fals
          (i32.eq (i32.load8_u offset=4 (local.get $at)) (i32.const 0x65)))
      (then (return (i32.add (local.get $at) (i32.const 5)))))
    (local.set $at
      (i32.add (local.get $at) (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x2d))))
    (local.set $at (if (result i32) (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x30))
      (then (i32.add (local.get $at) (i32.const 1)))
      (else (call $digits (local.get $at)))))
    (if (result i32) (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x2e))
      (then (call $digits (i32.add (local.get $at) (i32.const 1))))
      (else (local.get $at))))

  ;; What a shape says of the key between $from and $to: see $value. A shape is a list of
  ;; 48-byte entries (key length, inner shape, is filter, cell, key) that ends at a length of 0.
  ;; A key with an escape in it could be any key, so it gives -1.
  (func $lookup (param $shape i32) (param $from i32) (param $to i32) (result i32)
    (local $length i32) (local $wanted i32) (local $low v128) (local $high v128)
    (local.set $length (i32.sub (local.get $to) (local.get $from)))
    (local.set $low (v128.load (local.get $from)))
    (local.set $high (v128.load offset=16 (local.get $from)))
    (local.set $wanted (select
      (i32.const -1)
      (i32.sub (i32.shl (i32.const 1) (local.get $length)) (i32.const 1))
      (i32.ge_u (local.get $length) (i32.const 32))))
    (if (i32.and (local.get $wanted) (i32.or
          (i8x16.bitmask (i8x16.eq (local.get $low) (i8x16.splat (i32.const 0x5c))))
          (i32.shl (i8x16.bitmask (i8x16.eq (local.get $high) (i8x16.splat (i32.const 0x5c))))
            (i32.const 16))))
      (then (return (i32.const -1))))
    (loop $entry
      (if (i32.eqz (i32.load (local.get $shape))) (then (return (i32.const 0))))
      (if (i32.eq (i32.load (local.get $shape)) (local.get $length)) (then
        (if (i32.eqz (i32.and (local.get $wanted) (i32.or
              (i8x16.bitmask (i8x16.ne (local.get $low) (v128.load offset=16 (local.get $shape))))
              (i32.shl
                (i8x16.bitmask
                  (i8x16.ne (local.get $high) (v128.load offset=32 (local.get $shape))))
                (i32.const 16)))))
          (then
            (global.set $keep (i32.or (global.get $keep) (i32.load offset=8 (local.get $shape))))
            (global.set $cell (i32.load offset=12 (local.get $shape)))
            (return (i32.load offset=4 (local.get $shape)))))))
      (local.set $shape (i32.add (local.get $shape) (i32.const 48)))
      (br $entry))
    (unreachable))

  ;; Checks one JSON value that has no white space between its tokens, and returns its end.
  ;; $shape is 0 to write nothing, 1 to write it all, or the address of the keys to write.
  (func $value (param $at i32) (param $shape i32) (param $room i32) (result i32)
    (local $first i32) (local $end i32) (local $inner i32) (local $closer i32)
    (local.set $first (i32.load8_u (local.get $at)))
    (if (i32.or (i32.eq (local.get $shape) (i32.const 1))
          (i32.ne (i32.or (local.get $first) (i32.const 0x20)) (i32.const 0x7b))) ;; not { or [
      (then
        (local.set $end (if (result i32) (i32.eq (local.get $first) (i32.const 0x22))
          (then (call $string (local.get $at)))
          (else (if (result i32)
            (i32.eq (i32.or (local.get $first) (i32.const 0x20)) (i32.const 0x7b))
            (then (call $value (local.get $at) (i32.const 0) (local.get $room)))
            (else (call $scalar (local.get $at)))))))
        (if (i32.and (i32.ne (local.get $shape) (i32.const 0))
              (i32.ne (local.get $end) (i32.const 0)))
          (then (call $copy (local.get $at) (local.get $end))))
        (return (local.get $end))))

    (if (i32.eqz (local.get $room)) (then (return (i32.const 0))))
    (local.set $closer (i32.add (local.get $first) (i32.const 2)))
    (if (local.get $shape) (then (call $put (local.get $first))))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (if (i32.ne (i32.load8_u (local.get $at)) (local.get $closer)) (then
      (loop $item
        ;; The items of a list have the list's shape.
        (local.set $inner (local.get $shape))
        (if (i32.eq (local.get $first) (i32.const 0x7b)) (then
          (if (i32.ne (i32.load8_u (local.get $at)) (i32.const 0x22))
            (then (return (i32.const 0))))
          (local.set $end (call $string (local.get $at)))
          (if (i32.ne (i32.load8_u (local.get $end)) (i32.const 0x3a))
            (then (return (i32.const 0))))
          (if (local.get $shape) (then
            (local.set $inner (call $lookup (local.get $shape)
              (i32.add (local.get $at) (i32.const 1)) (i32.sub (local.get $end) (i32.const 1))))
            (if (i32.lt_s (local.get $inner) (i32.const 0)) (then (return (i32.const 0))))
            (if (local.get $inner)
              (then (call $copy (local.get $at) (i32.add (local.get $end) (i32.const 1)))))))
          (local.set $at (i32.add (local.get $end) (i32.const 1)))))
        (local.set $at (if (result i32)
          (i32.and (i32.eqz (local.get $inner))
            (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x22)))
          (then (call $string (local.get $at)))
          (else (call $value (local.get $at) (local.get $inner)
            (i32.sub (local.get $room) (i32.const 1))))))
        (if (local.get $inner) (then (call $put (i32.const 0x2c))))
        (if (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x2c)) (then
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (br $item))))
      (if (i32.ne (i32.load8_u (local.get $at)) (local.get $closer))
        (then (return (i32.const 0))))))
    (if (local.get $shape) (then (call $close (local.get $closer))))
    (i32.add (local.get $at) (i32.const 1)))

  ;; Past the line's end, which has to be at $at.
  (func $nextLine (param $at i32) (result i32)
    (local.set $at
      (i32.add (local.get $at) (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x0d))))
    (select (i32.add (local.get $at) (i32.const 1)) (i32.const 0)
      (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x0a))))

  ;; Writes the line at $at to $out with only the keys of $shape, then a comma. Unless it has a
  ;; filter key or $keep is 1, it is written as 0.
  ;; Returns the start of the next line, or 0 if this one is not plainly one JSON object.
  (func $project
    (param $at i32) (param $shape i32) (param $out i32) (param $keep i32) (result i32)
    (if (i32.ne (i32.load8_u (local.get $at)) (i32.const 0x7b)) (then (return (i32.const 0))))
    (global.set $out (local.get $out))
    (global.set $keep (local.get $keep))
    (local.set $at
      (call $nextLine (call $value (local.get $at) (local.get $shape) (i32.const 128))))
    (if (i32.eqz (global.get $keep)) (then
      (global.set $out (local.get $out))
      (call $put (i32.const 0x30))))
    (call $put (i32.const 0x2c))
    (local.get $at))

  ;; Checks the object at $at and returns its end, noting where the values of $shape's keys are.
  ;; Each key has a 32-byte cell: its value's start and length, the same for the last wanted line,
  ;; its label in the output (0 if the key has an inner shape), and whether a change is wanted.
  (func $locate (param $at i32) (param $shape i32) (result i32)
    (local $end i32) (local $inner i32) (local $cell i32) (local $first i32)
    (if (i32.eq (i32.load8_u offset=1 (local.get $at)) (i32.const 0x7d))
      (then (return (i32.add (local.get $at) (i32.const 2)))))
    (loop $item
      (if (i32.ne (i32.load8_u offset=1 (local.get $at)) (i32.const 0x22))
        (then (return (i32.const 0))))
      (local.set $end (call $string (i32.add (local.get $at) (i32.const 1))))
      (if (i32.ne (i32.load8_u (local.get $end)) (i32.const 0x3a)) (then (return (i32.const 0))))
      (local.set $inner (call $lookup (local.get $shape)
        (i32.add (local.get $at) (i32.const 2)) (i32.sub (local.get $end) (i32.const 1))))
      (if (i32.lt_s (local.get $inner) (i32.const 0)) (then (return (i32.const 0))))
      (local.set $cell (global.get $cell))
      (local.set $end (i32.add (local.get $end) (i32.const 1)))
      (local.set $first (i32.load8_u (local.get $end)))
      (local.set $at (if (result i32) (i32.eq (local.get $first) (i32.const 0x22))
        (then (call $string (local.get $end)))
        (else (if (result i32) (i32.and (i32.gt_u (local.get $inner) (i32.const 1))
            (i32.eq (local.get $first) (i32.const 0x7b)))
          (then (call $locate (local.get $end) (local.get $inner)))
          (else (call $value (local.get $end) (i32.const 0) (i32.const 128)))))))
      (if (local.get $inner) (then
        ;; A key that comes twice would have to undo all that the first one noted.
        (if (i32.load offset=4 (local.get $cell)) (then (return (i32.const 0))))
        (i32.store (local.get $cell) (local.get $end))
        (i32.store offset=4 (local.get $cell) (i32.sub (local.get $at) (local.get $end)))
        (if (select (local.get $at) (i32.const 0) (i32.load offset=20 (local.get $cell))) (then
          (global.set $keep (i32.or (global.get $keep) (call $hasChanged (local.get $cell))))))))
      (br_if $item (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x2c))))
    (select (i32.add (local.get $at) (i32.const 1)) (i32.const 0)
      (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x7d))))

  ;; Whether a cell's value differs from the one in the last wanted line.
  (func $hasChanged (param $cell i32) (result i32)
    (local $at i32) (local $length i32) (local $differs i32)
    (local.set $length (i32.load offset=4 (local.get $cell)))
    (if (i32.ne (local.get $length) (i32.load offset=12 (local.get $cell)))
      (then (return (i32.const 1))))
    (loop $next
      (if (i32.ge_u (local.get $at) (local.get $length)) (then (return (i32.const 0))))
      (local.set $differs (i8x16.bitmask (i8x16.ne
        (v128.load (i32.add (i32.load (local.get $cell)) (local.get $at)))
        (v128.load (i32.add (i32.load offset=8 (local.get $cell)) (local.get $at))))))
      (if (local.get $differs) (then (return
        (i32.lt_u (i32.add (local.get $at) (i32.ctz (local.get $differs))) (local.get $length)))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (br $next))
    (unreachable))

  ;; Like $project, but writes only the values that differ from the last wanted line's, each after
  ;; its label, and null for one that is gone. Then comes 1 for a wanted line, or else 0.
  ;; The shape's cells run from $cells to $cellsEnd.
  (func $changes
    (param $at i32) (param $shape i32) (param $out i32) (param $keep i32)
    (param $cells i32) (param $cellsEnd i32) (result i32)
    (if (i32.ne (i32.load8_u (local.get $at)) (i32.const 0x7b)) (then (return (i32.const 0))))
    (global.set $out (local.get $out))
    (global.set $keep (local.get $keep))
    (local.set $at (call $nextLine (call $locate (local.get $at) (local.get $shape))))
    (local.set $keep (i32.and (global.get $keep) (i32.ne (local.get $at) (i32.const 0))))
    (loop $next
      (if (select (i32.load offset=16 (local.get $cells)) (i32.const 0) (local.get $keep)) (then
        (if (call $hasChanged (local.get $cells)) (then
          (call $copy (i32.add (local.get $cells) (i32.const 16))
            (i32.add (local.get $cells) (i32.const 20)))
          (if (i32.load offset=4 (local.get $cells))
            (then (call $copy (i32.load (local.get $cells))
              (i32.add (i32.load (local.get $cells)) (i32.load offset=4 (local.get $cells)))))
            (else
              (i32.store (global.get $out) (i32.const 0x6c6c756e)) ;; null
              (global.set $out (i32.add (global.get $out) (i32.const 4)))))
          (call $put (i32.const 0x2c))
          (i64.store offset=8 (local.get $cells) (i64.load (local.get $cells)))))))
      (i32.store offset=4 (local.get $cells) (i32.const 0))
      (local.set $cells (i32.add (local.get $cells) (i32.const 32)))
      (br_if $next (i32.lt_u (local.get $cells) (local.get $cellsEnd))))
    (call $put (i32.add (i32.const 0x30) (local.get $keep)))
    (call $put (i32.const 0x2c))
    (local.get $at))

  ;; Runs $changes, or without $cells $project, on each line up to $end. It stops early at a line
  ;; that they refuse, or once the output has passed $limit. Returns where it stopped.
  (func (export "scan")
    (param $at i32) (param $end i32) (param $out i32) (param $limit i32) (param $shape i32)
    (param $keep i32) (param $cells i32) (param $cellsEnd i32) (result i32)
    (local $next i32)
    (loop $line
      (local.set $next (if (result i32) (local.get $cells)
        (then (call $changes (local.get $at) (local.get $shape) (local.get $out) (local.get $keep)
          (local.get $cells) (local.get $cellsEnd)))
        (else
          (call $project (local.get $at) (local.get $shape) (local.get $out) (local.get $keep)))))
      (if (local.get $next) (then
        (local.set $at (local.get $next))
        (local.set $out (global.get $out))
        (br_if $line (i32.and (i32.lt_u (local.get $at) (local.get $end))
          (i32.le_u (local.get $out) (local.get $limit)))))))
    (global.set $out (local.get $out))
    (local.get $at))

  (func (export "written") (result i32) (global.get $out))

  ;; Whether the bytes from $at to $end hold the needle, or a \u escape whose low byte is marked
  ;; in the table at $marks. $fold is 0x20 to ignore the case of ASCII letters, which may find a
  ;; little too much; the needle must be folded already.
  (func (export "holds")
    (param $at i32) (param $end i32) (param $needle i32) (param $length i32) (param $fold i32)
    (param $marks i32) (result i32)
    (local $folds v128) (local $first v128) (local $last v128) (local $here v128) (local $next v128)
    (local $backslash v128) (local $u v128)
    (local $span i32) (local $tail i32) (local $hits i32) (local $hit i32) (local $index i32)
    (local.set $span (i32.sub (local.get $length) (i32.const 1)))
    (local.set $folds (i8x16.splat (local.get $fold)))
    (local.set $first (v128.load8_splat (local.get $needle)))
    (local.set $last (v128.load8_splat (i32.add (local.get $needle) (local.get $span))))
    (local.set $backslash (i8x16.splat (i32.const 0x5c)))
    (local.set $u (i8x16.splat (i32.const 0x75)))
    (loop $window
      (if (i32.ge_u (local.get $at) (local.get $end)) (then (return (i32.const 0))))
      ;; Only places that have \u, or both ends of the needle, are looked at further. A window is
      ;; two halves of 16 bytes. Loading the farther bytes first saves the nearer a bounds check.
      (local.set $tail (i32.add (local.get $at) (local.get $span)))
      (local.set $next (v128.load offset=17 (local.get $at)))
      (local.set $here (v128.load offset=16 (local.get $at)))
      (local.set $hits (i8x16.bitmask (v128.or
        (v128.and (i8x16.eq (local.get $here) (local.get $backslash))
          (i8x16.eq (local.get $next) (local.get $u)))
        (v128.and (i8x16.eq (local.get $first) (v128.or (local.get $folds) (local.get $here)))
          (i8x16.eq (local.get $last)
            (v128.or (local.get $folds) (v128.load offset=16 (local.get $tail))))))))
      (local.set $next (v128.load offset=1 (local.get $at)))
      (local.set $here (v128.load (local.get $at)))
      (local.set $hits (i32.or (i32.shl (local.get $hits) (i32.const 16)) (i8x16.bitmask (v128.or
        (v128.and (i8x16.eq (local.get $here) (local.get $backslash))
          (i8x16.eq (local.get $next) (local.get $u)))
        (v128.and (i8x16.eq (local.get $first) (v128.or (local.get $folds) (local.get $here)))
          (i8x16.eq (local.get $last)
            (v128.or (local.get $folds) (v128.load (local.get $tail)))))))))
      (local.set $at (i32.add (local.get $at) (i32.const 32)))
      (br_if $window (i32.eqz (local.get $hits)))
      (loop $each
        (local.set $hit
          (i32.add (i32.sub (local.get $at) (i32.const 32)) (i32.ctz (local.get $hits))))
        (local.set $hits (i32.and (local.get $hits) (i32.sub (local.get $hits) (i32.const 1))))
        (if (i32.eq (i32.load16_u (local.get $hit)) (i32.const 0x755c)) (then
          (local.set $index
            (i32.and (call $hex (i32.add (local.get $hit) (i32.const 2))) (i32.const 0xff)))
          (if (i32.load8_u (i32.add (local.get $marks) (local.get $index)))
            (then (return (i32.lt_u (local.get $hit) (local.get $end)))))))
        (local.set $index (local.get $length))
        (loop $byte
          (if (i32.eqz (local.get $index)) (then
            (return (i32.lt_u (local.get $hit) (local.get $end)))))
          (local.set $index (i32.sub (local.get $index) (i32.const 1)))
          (br_if $byte (i32.eq (i32.load8_u (i32.add (local.get $needle) (local.get $index)))
            (i32.or (local.get $fold) (i32.load8_u (i32.add (local.get $hit) (local.get $index)))))))
        (br_if $each (local.get $hits)))
      (br $window))
    (unreachable)))
