//! `std::thread`. A panic ends the run, so a join never gives an error.
use crate::posix::*;
use real::boxed::Box;
use real::cell::{Cell, RefCell};
use real::marker::PhantomData;
use real::mem::{forget, replace};
use real::ptr::null_mut;
use real::string::String;
use real::sync::atomic::{AtomicPtr, AtomicU32, Ordering::*};
use real::time::Duration;

pub use real::thread::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(usize);

#[derive(Clone, Debug)]
pub struct Thread(usize);

const FUTEX: usize = 202;

impl Thread {
    #[inline]
    pub fn id(&self) -> ThreadId {
        ThreadId(self.0)
    }

    /// A thread's id is the address of a word that is the thread library's to use.
    #[inline]
    fn token(&self) -> &AtomicU32 {
        unsafe { &*(self.0 as *const AtomicU32) }
    }

    #[inline]
    pub fn unpark(&self) {
        self.token().swap(1, Release);
        unsafe { syscall(FUTEX, self.token(), 1, 1) };
    }
}

#[inline]
pub fn current() -> Thread {
    Thread(unsafe { pthread_self() })
}

#[inline]
fn park_for(timeout: usize) {
    let thread = current();
    unsafe { syscall(FUTEX, thread.token(), 0, 0, timeout) };
    thread.token().swap(0, Acquire);
}

#[inline]
pub fn park() {
    park_for(0)
}

#[inline]
pub fn park_timeout(_: Duration) {
    park_for(1)
}

#[inline]
pub fn yield_now() {}

#[inline]
pub fn sleep(_: Duration) {}

#[inline]
pub fn panicking() -> bool {
    false
}

fn start<F: FnOnce() -> T, T>(work: F) -> Thread {
    extern "C" fn run<F: FnOnce() -> T, T>(work: *mut u8) -> *mut u8 {
        let work = unsafe { Box::from_raw(work.cast::<F>()) };
        Box::into_raw(Box::new(work())).cast()
    }
    let mut id = 0;
    unsafe { pthread_create(&mut id, 0, run::<F, T>, Box::into_raw(Box::new(work)).cast()) };
    Thread(id)
}

unsafe fn finish<T>(thread: &Thread) -> T {
    let mut result = null_mut();
    pthread_join(thread.0, &mut result);
    *Box::from_raw(result.cast())
}

pub struct JoinHandle<T>(Thread, PhantomData<fn() -> T>);

impl<T> JoinHandle<T> {
    pub fn join(self) -> Result<T> {
        let result = unsafe { finish(&self.0) };
        forget(self);
        Ok(result)
    }

    pub fn thread(&self) -> &Thread {
        &self.0
    }
}

impl<T> Drop for JoinHandle<T> {
    fn drop(&mut self) {
        unsafe { pthread_detach(self.0 .0) };
    }
}

pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(work: F) -> JoinHandle<T> {
    JoinHandle(start(work), PhantomData)
}

#[derive(Default)]
pub struct Builder;

impl Builder {
    #[inline]
    pub fn new() -> Builder {
        Builder
    }

    #[inline]
    pub fn name(self, _: String) -> Builder {
        self
    }

    #[inline]
    pub fn stack_size(self, _: usize) -> Builder {
        self
    }

    pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(self, work: F) -> real::io::Result<JoinHandle<T>> {
        Ok(spawn(work))
    }
}

/// A scope's threads are a list. `finish` joins one and drops its result, and is gone once its handle has joined it.
struct Scoped {
    thread: Thread,
    finish: Option<unsafe fn(&Thread)>,
    next: *mut Scoped,
}

pub struct Scope<'scope, 'env: 'scope>(AtomicPtr<Scoped>, PhantomData<&'scope mut &'scope &'env mut &'env ()>);
pub struct ScopedJoinHandle<'scope, T>(*mut Scoped, PhantomData<(&'scope (), fn() -> T)>);

unsafe impl<T> Send for ScopedJoinHandle<'_, T> {}
unsafe impl<T> Sync for ScopedJoinHandle<'_, T> {}

impl<'scope> Scope<'scope, '_> {
    pub fn spawn<F: FnOnce() -> T + Send + 'scope, T: Send + 'scope>(&'scope self, work: F) -> ScopedJoinHandle<'scope, T> {
        unsafe fn discard<T>(thread: &Thread) {
            finish::<T>(thread);
        }
        let node = Box::into_raw(Box::new(Scoped { thread: start(work), finish: Some(discard::<T>), next: self.0.load(Relaxed) }));
        while let Err(next) = self.0.compare_exchange(unsafe { (*node).next }, node, Release, Relaxed) {
            unsafe { (*node).next = next };
        }
        ScopedJoinHandle(node, PhantomData)
    }
}

impl<T> ScopedJoinHandle<'_, T> {
    pub fn join(self) -> Result<T> {
        unsafe { (*self.0).finish = None };
        Ok(unsafe { finish(self.thread()) })
    }

    pub fn thread(&self) -> &Thread {
        unsafe { &(*self.0).thread }
    }
}

pub fn scope<'env, F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T, T>(body: F) -> T {
    let scope = Scope(AtomicPtr::new(null_mut()), PhantomData);
    let result = body(&scope);
    // The latest goes first, since it may hold an earlier one's handle.
    loop {
        let mut node = scope.0.swap(null_mut(), Acquire);
        if node.is_null() {
            return result;
        }
        while let Some(scoped) = unsafe { node.as_ref() } {
            if let Some(finish) = scoped.finish {
                unsafe { finish(&scoped.thread) };
            }
            node = scoped.next;
        }
    }
}

/// Its own address is its key.
pub struct LocalKey<T: 'static>(pub fn() -> T);

impl<T> LocalKey<T> {
    pub fn with<R>(&'static self, action: impl FnOnce(&T) -> R) -> R {
        unsafe extern "C" fn destroy<T>(value: *mut u8) {
            drop(Box::from_raw(value.cast::<T>()));
        }
        let key = self as *const Self as u32;
        unsafe {
            if pthread_getspecific(key).is_null() {
                let value = Box::into_raw(Box::new(self.0())).cast();
                pthread_setspecific(key, value);
                __cxa_thread_atexit_impl(destroy::<T>, value);
            }
            action(&*pthread_getspecific(key).cast())
        }
    }
}

impl<T> LocalKey<Cell<T>> {
    pub fn get(&'static self) -> T where T: Copy {
        self.with(Cell::get)
    }

    pub fn set(&'static self, value: T) {
        self.with(|cell| cell.set(value))
    }

    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&'static self) -> T where T: Default {
        self.with(Cell::take)
    }
}

impl<T> LocalKey<RefCell<T>> {
    pub fn with_borrow<R>(&'static self, action: impl FnOnce(&T) -> R) -> R {
        self.with(|cell| action(&cell.borrow()))
    }

    pub fn with_borrow_mut<R>(&'static self, action: impl FnOnce(&mut T) -> R) -> R {
        self.with(|cell| action(&mut cell.borrow_mut()))
    }

    pub fn set(&'static self, value: T) {
        self.with_borrow_mut(|old| replace(old, value));
    }
}

#[macro_export]
macro_rules! thread_local {
    () => {};
    ($(#[$attribute:meta])* $visible:vis static $name:ident: $type:ty = const $value:block $(; $($rest:tt)*)?) => {
        $crate::thread_local!($(#[$attribute])* $visible static $name: $type = $value $(; $($rest)*)?);
    };
    ($(#[$attribute:meta])* $visible:vis static $name:ident: $type:ty = $value:expr $(; $($rest:tt)*)?) => {
        $(#[$attribute])* $visible static $name: $crate::thread::LocalKey<$type> = $crate::thread::LocalKey(|| $value);
        $crate::thread_local!($($($rest)*)?);
    };
}
