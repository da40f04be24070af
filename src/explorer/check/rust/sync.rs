//! The locks of `std::sync`. A panic ends the run, so none is ever poisoned.
use crate::posix::*;
use real::cell::UnsafeCell;
use real::ops::{Deref, DerefMut};
use real::sync::atomic::{AtomicU32, Ordering::*};
use real::time::Duration;

pub use real::sync::*;

macro_rules! lock {
    ($name:ident) => {
        pub struct $name<T: ?Sized>(Object, UnsafeCell<T>);

        unsafe impl<T: ?Sized + Send> Send for $name<T> {}

        impl<T> $name<T> {
            pub const fn new(value: T) -> Self {
                Self(object(), UnsafeCell::new(value))
            }

            pub fn into_inner(self) -> LockResult<T> {
                Ok(self.1.into_inner())
            }
        }

        impl<T: ?Sized> $name<T> {
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                Ok(self.1.get_mut())
            }
        }

        impl<T: Default> Default for $name<T> {
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T: ?Sized> real::fmt::Debug for $name<T> {
            fn fmt(&self, _: &mut real::fmt::Formatter) -> real::fmt::Result {
                Ok(())
            }
        }
    };
}

macro_rules! guard {
    ($name:ident of $lock:ident: $take:ident = $call:ident, $try:ident = $try_call:ident, $unlock:ident $(, $mutable:ident)?) => {
        pub struct $name<'a, T: ?Sized>(&'a $lock<T>);

        impl<T: ?Sized> $lock<T> {
            pub fn $take(&self) -> LockResult<$name<'_, T>> {
                unsafe { $call(&self.0) };
                Ok($name(self))
            }

            pub fn $try(&self) -> TryLockResult<$name<'_, T>> {
                match unsafe { $try_call(&self.0) } {
                    0 => Ok($name(self)),
                    _ => Err(TryLockError::WouldBlock),
                }
            }
        }

        impl<T: ?Sized> Deref for $name<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                unsafe { &*self.0 .1.get() }
            }
        }

        $(impl<T: ?Sized> $mutable for $name<'_, T> {
            fn deref_mut(&mut self) -> &mut T {
                unsafe { &mut *self.0 .1.get() }
            }
        })?

        impl<T: ?Sized> Drop for $name<'_, T> {
            fn drop(&mut self) {
                unsafe { $unlock(&self.0 .0) };
            }
        }
    };
}

lock!(Mutex);
lock!(RwLock);
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}
guard!(MutexGuard of Mutex: lock = pthread_mutex_lock, try_lock = pthread_mutex_trylock, pthread_mutex_unlock, DerefMut);
guard!(RwLockReadGuard of RwLock: read = pthread_rwlock_rdlock, try_read = pthread_rwlock_tryrdlock, pthread_rwlock_unlock);
guard!(RwLockWriteGuard of RwLock: write = pthread_rwlock_wrlock, try_write = pthread_rwlock_trywrlock, pthread_rwlock_unlock, DerefMut);

#[derive(Debug, Default)]
pub struct Condvar(Object);
pub struct WaitTimeoutResult(bool);

unsafe impl Sync for Condvar {}

impl WaitTimeoutResult {
    #[inline]
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    #[inline]
    pub const fn new() -> Self {
        Self(object())
    }

    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        unsafe { pthread_cond_wait(&self.0, &guard.0 .0) };
        Ok(guard)
    }

    pub fn wait_while<'a, T>(&self, mut guard: MutexGuard<'a, T>, mut holds: impl FnMut(&mut T) -> bool) -> LockResult<MutexGuard<'a, T>> {
        while holds(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    pub fn wait_timeout<'a, T>(&self, guard: MutexGuard<'a, T>, _: Duration) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let status = unsafe { pthread_cond_timedwait(&self.0, &guard.0 .0) };
        Ok((guard, WaitTimeoutResult(status != 0)))
    }

    #[inline]
    pub fn notify_one(&self) {
        unsafe { pthread_cond_signal(&self.0) };
    }

    #[inline]
    pub fn notify_all(&self) {
        unsafe { pthread_cond_broadcast(&self.0) };
    }
}

/// The number of threads that it takes, and that of all arrivals so far.
pub struct Barrier(u32, AtomicU32);
pub struct BarrierWaitResult(bool);

impl BarrierWaitResult {
    #[inline]
    pub fn is_leader(&self) -> bool {
        self.0
    }
}

impl Barrier {
    #[inline]
    pub const fn new(threads: usize) -> Self {
        Self(if threads == 0 { 1 } else { threads as u32 }, AtomicU32::new(0))
    }

    #[inline]
    pub fn wait(&self) -> BarrierWaitResult {
        let arrivals = self.1.fetch_add(1, AcqRel) + 1;
        let full = arrivals.next_multiple_of(self.0);
        while arrivals < full && self.1.load(Acquire) < full {}
        BarrierWaitResult(arrivals == full)
    }
}

/// 0 at first, 1 while its function runs, and then 2.
pub struct Once(AtomicU32);

impl Once {
    #[inline]
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    #[inline]
    pub fn is_completed(&self) -> bool {
        self.0.load(Acquire) == 2
    }

    pub fn call_once(&self, action: impl FnOnce()) {
        if self.0.compare_exchange(0, 1, Relaxed, Relaxed).is_ok() {
            action();
            self.0.store(2, Release);
        }
        while !self.is_completed() {}
    }
}

pub struct OnceLock<T>(Once, UnsafeCell<Option<T>>);

unsafe impl<T: Send + Sync> Sync for OnceLock<T> {}

impl<T> OnceLock<T> {
    pub const fn new() -> Self {
        Self(Once::new(), UnsafeCell::new(None))
    }

    pub fn get(&self) -> Option<&T> {
        self.0.is_completed().then(|| unsafe { &*self.1.get() }.as_ref())?
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.0.call_once(|| unsafe { *self.1.get() = Some(make()) });
        unsafe { (*self.1.get()).as_ref().unwrap_unchecked() }
    }

    pub fn set(&self, value: T) -> Result<(), T> {
        let mut unused = Some(value);
        self.get_or_init(|| unsafe { unused.take().unwrap_unchecked() });
        unused.map_or(Ok(()), Err)
    }
}

pub struct LazyLock<T, F = fn() -> T>(OnceLock<T>, UnsafeCell<Option<F>>);

unsafe impl<T: Send + Sync, F: Send> Sync for LazyLock<T, F> {}

impl<T, F: FnOnce() -> T> LazyLock<T, F> {
    pub const fn new(make: F) -> Self {
        Self(OnceLock::new(), UnsafeCell::new(Some(make)))
    }
}

impl<T, F: FnOnce() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_or_init(|| unsafe { (*self.1.get()).take().unwrap_unchecked()() })
    }
}
