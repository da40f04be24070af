// A spin lock whose exchange is relaxed where it must acquire.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

atomic_int locked;
int count;

void *work(void *unused) {
  while (atomic_exchange_explicit(&locked, 1, memory_order_relaxed)) {}
  count++;
  atomic_store_explicit(&locked, 0, memory_order_release);
  return NULL;
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  assert(count == 3);
}
