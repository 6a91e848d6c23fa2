<?php

declare(strict_types=1);

namespace App\Jobs;

use App\Order;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use LogicException;

/** Adds the troubles that only a Laravel job can have. */
abstract class ShopJob implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;

    public function __construct(public Order $order)
    {
    }

    public function handle(): void
    {
        match ($this->order->trouble) {
            'fail' => $this->fail(new LogicException('Given up')),
            'fail-bare' => $this->fail(),
            'fail-text' => $this->fail('Out of stock'),
            'fail-and-throw' => [$this->fail(new LogicException('Given up')), throw new LogicException('Later')],
            'release' => $this->release(),
            'nested' => dispatch_sync(new SendInvoice(new Order(7, 'card'))),
            'nested-then-hang' => [dispatch_sync(new SendInvoice(new Order(7, 'none'))), sleep(600)],
            default => $this->order->process(),
        };
    }
}
