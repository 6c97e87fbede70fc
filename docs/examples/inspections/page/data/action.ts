import { useMutation } from '@tanstack/react-query';
import { reload } from './query-client.js';
import { useWorkspace } from './workspace.js';

/** A mutation that changes the outbox. It is pending until the rows on screen show the change. */
export function useAction<Input = void>(action: (input: Input) => Promise<void>) {
  const { account } = useWorkspace();
  return useMutation({ mutationFn: action, onSettled: () => reload([account, 'rows']) });
}
