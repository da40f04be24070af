//! The `std` that a checked Rust program is compiled against. It is the real one, but for threads, locks and output,
//! which it builds on the POSIX calls that Fenceline models. So all that it relies on is Rust's stable interface.
//! Every function is generic or inline, which puts its code in the program's own IR.
#![no_std]
extern crate std as real;
pub use real::*;

pub mod prelude {
    macro_rules! editions {
        ($($edition:ident)*) => { $(pub mod $edition {
            pub use real::prelude::$edition::*;
            pub use crate::{eprint, eprintln, print, println, thread_local};
        })* };
    }
    editions!(v1 rust_2015 rust_2018 rust_2021 rust_2024);
}

mod posix;
pub mod sync;
pub mod thread;

pub mod process {
    pub use real::process::*;

    #[inline]
    pub fn exit(status: i32) -> ! {
        unsafe { crate::posix::_exit(status) }
    }
}

/// Output does nothing, but its arguments are evaluated.
#[macro_export]
macro_rules! print {
    () => {};
    ($($arguments:tt)*) => {{ let _ = $crate::format_args!($($arguments)*); }};
}
#[macro_export]
macro_rules! println { ($($arguments:tt)*) => { $crate::print!($($arguments)*) }; }
#[macro_export]
macro_rules! eprint { ($($arguments:tt)*) => { $crate::print!($($arguments)*) }; }
#[macro_export]
macro_rules! eprintln { ($($arguments:tt)*) => { $crate::print!($($arguments)*) }; }

/// What `main` may return.
pub trait Status {
    fn status(self) -> i32;
}

impl Status for () {
    #[inline]
    fn status(self) -> i32 {
        0
    }
}

impl<E> Status for Result<(), E> {
    fn status(self) -> i32 {
        if self.is_err() {
            process::exit(1)
        }
        0
    }
}

/// Makes a function the program's `main`, with none of the real run-time's start-up.
#[macro_export]
macro_rules! entry {
    ($main:ident) => {
        #[export_name = "main"]
        pub extern "C" fn fenceline_entry() -> i32 {
            $crate::Status::status($main())
        }
    };
}
