/** Tells the thread library's own accesses from the program's. */
import type { Event } from "../program/event.js";
import { isAnnexed, threadCellAt } from "../program/image.js";

/** An access to what the library keeps of a thread, or of those who wait at an address. */
export const isBookkeeping = ({ address }: Event): boolean => isAnnexed(address) || threadCellAt(address) !== undefined;

/**
 * No write passes a read where either is such an access. Otherwise a thread could be started, let in or woken by what it
 * does next, which no implementation allows.
 */
export const isLibraryAccess = (event: Event): boolean => event.isLocking || isBookkeeping(event);
