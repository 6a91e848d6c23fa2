<?php

declare(strict_types=1);

namespace App;

use App\Message\SendInvoice;
use App\Message\ShopMessage;
use LogicException;
use Symfony\Component\Messenger\Exception\UnrecoverableMessageHandlingException;
use Symfony\Component\Messenger\MessageBusInterface;
use Symfony\Component\Messenger\Stamp\ReceivedStamp;

/** Two handlers of each message, with the troubles that only Messenger can have. */
final class Handler
{
    public function __construct(private MessageBusInterface $bus)
    {
    }

    public function first(ShopMessage $message): void
    {
        match ($message->order->trouble) {
            'unrecoverable' => throw new UnrecoverableMessageHandlingException('Given up'),
            'both' => throw new LogicException('The first failed'),
            // The stamp has it handled at once, instead of sent.
            'nested' => $this->bus->dispatch(new SendInvoice(new Order(7, 'card')), [new ReceivedStamp('async')]),
            default => $message->order->process(),
        };
    }

    public function second(ShopMessage $message): void
    {
        if ($message->order->trouble === 'both') {
            throw new LogicException('The second failed');
        }
    }
}
