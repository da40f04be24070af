// A spin lock round a counter. It has a fault: taking the lock does not acquire.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

atomic_int locked;
int counter;

static void lock(void) {
  while (atomic_exchange_explicit(&locked, 1, memory_order_relaxed)) {}
}

static void unlock(void) {
  atomic_store_explicit(&locked, 0, memory_order_release);
}

static void *work(void *unused) {
  lock();
  counter++;
  unlock();
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, work, NULL);
  pthread_create(&b, NULL, work, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
  assert(counter == 2);
}
