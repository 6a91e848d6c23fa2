<?php

declare(strict_types=1);

namespace Haricot\Symfony;

use Closure;
use Haricot\Client;
use Haricot\Reporter;
use Haricot\Wire\Deadline;
use Psr\Log\LoggerInterface;
use Symfony\Component\EventDispatcher\EventSubscriberInterface;
use Symfony\Component\Messenger\Bridge\Beanstalkd\Transport\BeanstalkdReceivedStamp;
use Symfony\Component\Messenger\Event\WorkerMessageFailedEvent;
use Symfony\Component\Messenger\Event\WorkerMessageReceivedEvent;
use Symfony\Component\Messenger\Exception\DelayedMessageHandlingException;
use Symfony\Component\Messenger\Exception\HandlerFailedException;
use Throwable;
use WeakMap;

/** Reports each failure of a message that came from a beanstalkd transport. HaricotBundle registers it. */
final class FailureSubscriber implements EventSubscriberInterface
{
    /**
     * After Messenger has decided on a retry (100), and before it sends to a failure transport
     * (-100), which may throw. The worker deletes the job only after all of them.
     */
    private const PRIORITY = 90;

    /** @var array<string, Reporter> */
    private array $reporters = [];
    /** @var WeakMap<object, float> When each attempt began, by its stamp. A batch has several at once. */
    private WeakMap $began;

    /**
     * @param array<string, Closure(): Client> $clients By the name of the transport. Each is called
     *     at that transport's first failure, so an unused one may lack its environment variable.
     */
    public function __construct(private readonly array $clients, private readonly ?LoggerInterface $logger = null)
    {
        /** @var WeakMap<object, float> */
        $this->began = new WeakMap();
    }

    /**
     * Makes the client for a transport.
     *
     * @param array<mixed> $options `address`, `timeout` and `tls`
     */
    public static function clientFor(string $dsn, array $options = []): Client
    {
        $parts = parse_url($dsn);
        return Reporter::client($parts['host'] ?? '', $parts['port'] ?? null, $options);
    }

    /** @return array<class-string, array{string, int}> */
    public static function getSubscribedEvents(): array
    {
        return [
            WorkerMessageReceivedEvent::class => ['onMessageReceived', 0],
            WorkerMessageFailedEvent::class => ['onMessageFailed', self::PRIORITY],
        ];
    }

    public function onMessageReceived(WorkerMessageReceivedEvent $event): void
    {
        $stamp = $event->getEnvelope()->last(BeanstalkdReceivedStamp::class);
        if ($stamp !== null) {
            $this->began[$stamp] = Deadline::now();
        }
    }

    public function onMessageFailed(WorkerMessageFailedEvent $event): void
    {
        $stamp = $event->getEnvelope()->last(BeanstalkdReceivedStamp::class);
        $transport = $event->getReceiverName();
        if (!$stamp instanceof BeanstalkdReceivedStamp || !isset($this->clients[$transport])) {
            return;
        }
        $this->reporters[$transport] ??= new Reporter($this->clients[$transport], $this->warn(...));
        $errors = self::unwrap($event->getThrowable());
        $began = $this->began[$stamp] ?? null;
        $this->reporters[$transport]
            ->report((int) $stamp->getId(), $stamp->getTube(), $errors, $event->willRetry(), $began);
    }

    private function warn(string $message): void
    {
        $this->logger?->warning($message);
    }

    /**
     * Gives what the handlers threw. A handler that dispatches a message nests Messenger's wrappers.
     *
     * @return non-empty-list<Throwable>
     */
    private static function unwrap(Throwable $error): array
    {
        if (!$error instanceof HandlerFailedException && !$error instanceof DelayedMessageHandlingException) {
            return [$error];
        }
        /** @var array<Throwable> $wrapped */
        $wrapped = match (true) {
            method_exists($error, 'getWrappedExceptions') => $error->getWrappedExceptions(), // From 6.4
            $error instanceof HandlerFailedException => $error->getNestedExceptions(),
            default => $error->getExceptions(),
        };
        return array_merge(...array_map(self::unwrap(...), array_values($wrapped))) ?: [$error];
    }
}
