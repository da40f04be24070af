//! The calls that Fenceline models. Of a lock or a condition variable it uses only the first words.
use real::cell::UnsafeCell;

pub type Object = UnsafeCell<[u64; 3]>;

extern "C" {
    pub fn pthread_create(id: *mut usize, attributes: usize, start: extern "C" fn(*mut u8) -> *mut u8, argument: *mut u8) -> i32;
    pub fn pthread_join(id: usize, result: *mut *mut u8) -> i32;
    pub fn pthread_detach(id: usize) -> i32;
    pub fn pthread_self() -> usize;
    pub fn pthread_getspecific(key: u32) -> *mut u8;
    pub fn pthread_setspecific(key: u32, value: *mut u8) -> i32;
    pub fn __cxa_thread_atexit_impl(destructor: unsafe extern "C" fn(*mut u8), object: *mut u8) -> i32;
    pub fn pthread_mutex_lock(mutex: &Object) -> i32;
    pub fn pthread_mutex_trylock(mutex: &Object) -> i32;
    pub fn pthread_mutex_unlock(mutex: &Object) -> i32;
    pub fn pthread_rwlock_rdlock(lock: &Object) -> i32;
    pub fn pthread_rwlock_tryrdlock(lock: &Object) -> i32;
    pub fn pthread_rwlock_wrlock(lock: &Object) -> i32;
    pub fn pthread_rwlock_trywrlock(lock: &Object) -> i32;
    pub fn pthread_rwlock_unlock(lock: &Object) -> i32;
    pub fn pthread_cond_wait(condition: &Object, mutex: &Object) -> i32;
    pub fn pthread_cond_timedwait(condition: &Object, mutex: &Object) -> i32;
    pub fn pthread_cond_signal(condition: &Object) -> i32;
    pub fn pthread_cond_broadcast(condition: &Object) -> i32;
    pub fn syscall(number: usize, ...) -> isize;
    pub fn _exit(status: i32) -> !;
}

#[inline]
pub const fn object() -> Object {
    UnsafeCell::new([0; 3])
}
